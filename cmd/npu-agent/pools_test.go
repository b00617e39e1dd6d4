package main

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

func TestWithTheDefaultPoolOffANodeStaysGatedUntilAPoolSelectsIt(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "poolless", Taints: []corev1.Taint{gate}})
	m.reconfigure("  - {name: default, enabled: false}\n")
	m.offer(8, 8)
	agent := m.start()
	inNoPool := []check{reason("NoPool", "no pool selects this node"), has(node.LabelPool, absent)}
	m.await(inNoPool...)
	m.rest(agent)
	must(t, passes(m.get(), taints(gate), has(node.LabelInitialized, absent)))

	m.label(`{"example.com/a": "yes"}`)
	m.await(reason("Ready", "8 of 8"), has(node.LabelPool, "a"), taints())
	m.label(`{"example.com/a": null}`)
	m.await(inNoPool...)
	m.reconfigure("")
	m.await(reason("Ready", "8 of 8"), has(node.LabelPool, node.DefaultPool))
}
