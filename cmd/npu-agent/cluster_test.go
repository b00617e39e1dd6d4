package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// These tests run the built agent against a real control plane, with the rendered
// ConfigMap, RBAC and admission policy, and the token of its DaemonSet's pod. The
// kubelet, the device plugin and the hosts are stand-ins.

// Neither is the default, so that the tests see the renderer pass them on.
const (
	namespace = "ascend"
	gateKey   = "example.com/npu-gate"
)

// policyWith returns the policy, with more fields in the agent's section.
func policyWith(fields string) string {
	return `apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec:
  namespace: ` + namespace + `
  kubernetesVersion: "1.34"
  agent: {gateTaint: ` + gateKey + `, ` + fields + `}
  driver: {managed: true, version: 25.5.0}
  ociRuntime: {managed: true}
  devicePlugin: {managed: true}
  nodeD: {managed: true}
  pools:
  - {name: a, nodeSelector: {example.com/a: "yes"}, devices: 8}
  - {name: b, nodeSelector: {example.com/b: "yes"}, acceleratorType: custom}
`
}

var gate = corev1.Taint{Key: gateKey, Effect: corev1.TaintEffectNoSchedule}

// heldNodes are those whose pods neither start nor finish terminating.
var heldNodes sync.Map

var shared = testcluster.Shared{
	Options: testcluster.Options{Restricted: true, Controllers: []string{"daemonset-controller"}},
	Setup: func(ctx context.Context, cluster *testcluster.Cluster) error {
		simulation.Start(cluster, simulation.Options{}).Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) {
			_, held := heldNodes.Load(pod.Spec.NodeName)
			return simulation.PodHeld, held
		})
		return install(ctx, cluster)
	},
}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

func render(text string) (fn.Result, error) {
	result := fn.Render(policy.Decode("policy.yaml", []byte(text)), nil)
	if result.Findings.HasErrors() {
		return result, fmt.Errorf("the policy is refused: %v", result.Findings)
	}
	return result, nil
}

// manifests leaves out the CRDs, which are slow to apply and no concern of the agent's.
func manifests(text string) ([]byte, error) {
	result, err := render(text)
	var documents [][]byte
	for _, object := range result.Objects {
		if object.Kind != "CustomResourceDefinition" {
			documents = append(documents, object.YAML)
		}
	}
	return bytes.Join(documents, []byte("\n---\n")), err
}

func install(ctx context.Context, cluster *testcluster.Cluster) error {
	stream, err := manifests(policyWith(""))
	if err == nil {
		_, err = cluster.Apply(ctx, stream)
	}
	return err
}

// agentObject returns the agent's rendered object of a kind, or nil.
func agentObject(tb testing.TB, text, kind string) []byte {
	tb.Helper()
	result, err := render(text)
	must(tb, err)
	for _, object := range result.Objects {
		if object.Component == node.Agent && object.Kind == kind {
			return object.YAML
		}
	}
	return nil
}

// renderedConfig returns the file that the kubelet would make of the agent's ConfigMap.
func renderedConfig(tb testing.TB, text string) string {
	tb.Helper()
	var configMap corev1.ConfigMap
	must(tb, yaml.Unmarshal(agentObject(tb, text, "ConfigMap"), &configMap))
	return configMap.Data[node.ConfigKey]
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
