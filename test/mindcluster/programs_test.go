//go:build vendorsuite

package mindcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// programs returns the running main containers of the stack, by component.
func (s *suite) programs() map[catalog.Name][]*vendorrig.Container {
	programs := map[catalog.Name][]*vendorrig.Container{}
	for _, c := range s.Containers() {
		isMain := c.Spec.Name == c.Pod.Spec.Containers[0].Name
		if component := simulation.ComponentOf(c.Pod); isMain && component != "" {
			programs[component] = append(programs[component], c)
		}
	}
	return programs
}

func (s *suite) everyProgramRuns(t *testing.T) {
	withCards := len(hardware) - 1
	copies := map[catalog.Name]int{
		catalog.Agent: len(hardware), catalog.OCIRuntime: withCards,
		catalog.DevicePlugin: withCards, catalog.NodeD: withCards, catalog.Exporter: withCards,
		catalog.VCScheduler: 1, catalog.VCController: 1, catalog.Trainer: 1, catalog.ClusterD: 0,
	}
	if s.clusterD {
		copies[catalog.ClusterD] = 1
	}
	for _, component := range slices.Sorted(maps.Keys(copies)) {
		testtool.Eventually(t, func() error { return s.passesProbes(t.Context(), component, copies[component]) })
	}
	// The device plugin of 7.3.0 has no probe. It has started once the kubelet offers its cards.
	for _, server := range hardware[1:] {
		testtool.Eventually(t, func() error { return s.offersCards(t.Context(), server) })
	}
	for pod, starts := range s.Kubelets.Starts() {
		if starts > 1 {
			t.Errorf("%s was started %d times", pod, starts)
		}
	}
}

func (s *suite) passesProbes(ctx context.Context, component catalog.Name, copies int) (err error) {
	running := s.programs()[component]
	if len(running) != copies {
		return fmt.Errorf("%s runs %d times, want %d", component, len(running), copies)
	}
	for _, c := range running {
		if failure := c.Probe(ctx); failure != nil {
			err = errors.Join(err, fmt.Errorf("a probe of %s: %w", c.Pod.Name, failure))
		}
	}
	return err
}

func (s *suite) offersCards(ctx context.Context, server vendorrig.Hardware) error {
	n, err := s.Client.CoreV1().Nodes().Get(ctx, server.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if offered := n.Status.Capacity[corev1.ResourceName(server.Chip.Resource())]; offered.IsZero() {
		return fmt.Errorf("%s offers no card", server.Name)
	}
	if len(n.Spec.Taints) > len(server.Taints) {
		return fmt.Errorf("%s has the taints %v", server.Name, n.Spec.Taints)
	}
	return nil
}

// exporterShowsFaults expects train-2 as firstFaults has left it.
func (s *suite) exporterShowsFaults(t *testing.T) {
	exporters := s.programs()[catalog.Exporter]
	index := slices.IndexFunc(exporters, func(c *vendorrig.Container) bool { return c.Pod.Spec.NodeName == "train-2" })
	if index < 0 {
		t.Fatal("no exporter runs on train-2")
	}
	health := regexp.MustCompile(`(?m)^npu_chip_info_health_status\{.*\bid="(\d+)".*\} (\S+)`)
	testtool.Eventually(t, func() error {
		metrics, err := exporters[index].Get(t.Context(), "http", "/metrics")
		if err != nil {
			return err
		}
		var series []string
		for _, match := range health.FindAllStringSubmatch(metrics, -1) {
			series = append(series, match[1]+"="+match[2])
		}
		slices.Sort(series)
		if got, want := strings.Join(series, " "), "0=0 1=0 2=0 3=0 4=0 5=0 6=0 7=1"; got != want {
			return fmt.Errorf("the cards' health is %q, want %q", got, want)
		}
		return nil
	})
}

func (s *suite) nothingWasForbidden(t *testing.T) {
	counts, forbidden, err := s.Requests()
	testtool.Must(t, err)
	for _, request := range forbidden {
		t.Error("forbidden:", request)
	}
	for _, account := range []string{
		"npu-system:npu-agent", "kube-system:ascend-device-plugin-sa", "mindx-dl:noded", "mindx-dl:clusterd",
		"mindx-dl:ascend-operator-manager", "volcano-system:volcano-scheduler", "volcano-system:volcano-controllers",
	} {
		count := counts["system:serviceaccount:"+account]
		t.Logf("%s made %d requests", account, count)
		if count == 0 {
			t.Errorf("the audit log has no request of %s", account)
		}
	}
}
