//go:build vendorsuite

package mindcluster

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/promrig"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

const monitoredPolicy = `apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: monitored}
spec:
  release: %s
  driver: {managed: false}
  nodeD: {managed: false}
  clusterd: {managed: false}
  trainer: {managed: false}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  vcscheduler: {managed: false}
  vccontroller: {managed: false}
  agent: {podMonitor: {enabled: true}, prometheusRule: {enabled: true}}
  exporter:
    flags: {endpoint: %[2]s, containerd: %[2]s}
    serviceMonitor: {enabled: true}
    prometheusRule: {enabled: true}
    dashboard: {enabled: true}
  pools:
  - {name: train, chip: 910B}
  - {name: infer, chip: 310P, devicePlugin: {flags: {shareDevCount: "4"}}}
`

// holder is a pod, given its name, a resource and a count.
const holder = `apiVersion: v1
kind: Pod
metadata: {name: %s, namespace: ` + jobs + `}
spec:
  runtimeClassName: ascend
  containers:
  - name: job
    image: busybox
    command: [/bin/sh, -c, 'trap exit TERM; sleep 3600 & wait']
    resources: {limits: {%s: %d}}
`

func TestMonitoringWithTheRealExporter(t *testing.T) {
	programs := findPrograms(t)
	testtool.Require(t, "prometheus")
	s := &suite{Stack: vendorrig.Start(t, programs,
		vendorrig.Hardware{Name: "train-1", Chip: ascend.Chip910B, Cards: 4},
		vendorrig.Hardware{Name: "infer-1", Chip: ascend.Chip310P, Cards: 1},
	)}
	s.startMonitored(t)
	prometheus, dashboard := promrig.Start(t, s.Cluster, s.page), promrig.ReadDashboard(t, s.Cluster)
	alerts := func(t *testing.T, want ...string) {
		t.Helper()
		testtool.Eventually(t, func() error { return prometheus.AlertsAre(t.Context(), want...) })
	}

	t.Run("a sound fleet raises no alert", func(t *testing.T) {
		prometheus.Await(t, dashboard, nil, promrig.View{
			"Nodes ready": "=2", "Cards": "=5", "Cards free": "=5", "Links down by pool": "train no link=0; train probe fails=0",
		})
		alerts(t)
	})
	t.Run("two pods share a card, and one has two", func(t *testing.T) {
		s.apply(t, fmt.Appendf(nil, holder, "whole", ascend.Chip910B.Resource(), 2))
		s.apply(t, fmt.Appendf(nil, holder, "share-1", ascend.Chip310P.Resource(), 1))
		s.apply(t, fmt.Appendf(nil, holder, "share-2", ascend.Chip310P.Resource(), 1))
		prometheus.Await(t, dashboard, nil, promrig.View{
			"$namespace": jobs, "Cards": "=5", "Cards in use": "=3", "Cards free": "=2", "Cards by namespace": jobs + "=3",
			"Cards expected and usable by pool": "infer expected=1; infer usable=1; train expected=4; train usable=4",
			"Power by pool":                     "infer=60; train=360",
			"Traffic by pool":                   "train received=40; train sent=80",
			"Driver versions":                   "25.5.0 infer=1; 25.5.0 train=1",
		})
	})
	t.Run("faults raise their alerts, and every query answers", func(t *testing.T) {
		s.Servers["train-1"].SetCards(map[int]vendorrig.Card{1: {Fault: 0x80E01801}, 2: {LinkDown: true}})
		alerts(t, "NPUCardUnhealthy train-1 1", "NPUDevicesUnhealthy train-1", "NPULinkDown train-1 2")
		view, silent, err := prometheus.Show(t.Context(), dashboard, nil)
		if err != nil || len(silent) > 0 {
			t.Errorf("%q show nothing: %v", silent, err)
		}
		t.Log(view)
	})
	t.Run("every metric that a rule reads exists", func(t *testing.T) {
		// A card has a second code only with two faults.
		s.Servers["train-1"].SetCards(map[int]vendorrig.Card{1: {Fault: 0x80E01801, LinkDown: true}})
		testtool.Eventually(t, func() error { return prometheus.RulesHaveSeries(t.Context()) })
	})
	t.Run("a card leaves the bus", func(t *testing.T) {
		s.Servers["train-1"].DropLastCard()
		ofCard := "NPUCardUnreadable"
		if programs.Release == "v7.3.0" {
			ofCard = "NPUCardUnhealthy"
		}
		alerts(t, ofCard+" train-1 3", "NPUDevicesMissing train-1")
	})
}

func (s *suite) startMonitored(t *testing.T) {
	for _, server := range s.Servers {
		server.ServeContainerList()
	}
	promrig.InstallCRDs(t, s.Cluster)
	s.apply(t, renderPolicy(t, fmt.Sprintf(monitoredPolicy, s.Programs.Release, vendorrig.ContainerListSocket)))
	s.apply(t, []byte(jobsNamespace))
	for _, component := range []catalog.Name{catalog.Agent, catalog.Exporter} {
		testtool.Eventually(t, func() error { return s.passesProbes(t.Context(), component, len(s.Servers)) })
	}
}

func (s *suite) page(ctx context.Context, pod *corev1.Pod, port, path string) (string, error) {
	for _, c := range s.Containers() {
		if c.Pod.UID == pod.UID {
			return c.Get(ctx, port, path)
		}
	}
	return "", errors.New("the pod does not run")
}
