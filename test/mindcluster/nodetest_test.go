//go:build vendorsuite

package mindcluster

import (
	"fmt"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// nodeTestsPass runs "kubectl npu test" on the idle cluster, and then on a node that is cordoned and has a job.
func (b *bench) nodeTestsPass(t *testing.T) {
	want := map[string]int{}
	for _, p := range pools {
		for _, server := range p.servers() {
			want[server.Name] = p.devices
			if p.shared {
				want[server.Name] = 1
			}
		}
	}
	b.passesOn(t, want)

	const busy, held = "train-1", 3
	train := poolNamed("train")
	tenant := newJob("tenant", barePod, train, 1, held)
	tenant.roles[0].Spec.NodeSelector[corev1.LabelHostname] = busy
	b.mustRun(t, tenant.trial(t))
	b.cordon(t, busy, true)
	defer b.cordon(t, busy, false)
	b.passesOn(t, map[string]int{busy: train.devices - held}, busy)
}

// passesOn requires that exactly these nodes are tested, each on that many cards, and that they pass.
func (b *bench) passesOn(t *testing.T, want map[string]int, nodes ...string) {
	var report struct {
		Nodes []struct {
			Node, Verdict, Stage, Detail string
			Cards                        int
		}
	}
	testtool.Must(t, b.askPlugin(t, &report, append([]string{"test", "--level", "devices", "--apply"}, nodes...)...))
	got := map[string]int{}
	for _, result := range report.Nodes {
		if got[result.Node] = result.Cards; result.Verdict != "passed" {
			t.Errorf("%+v", result)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the cards tested are %v, want %v", got, want)
	}
}

func (b *bench) cordon(t *testing.T, server string, cordoned bool) {
	patch := fmt.Appendf(nil, `{"spec": {"unschedulable": %t}}`, cordoned)
	_, err := b.Client.CoreV1().Nodes().Patch(t.Context(), server, types.MergePatchType, patch, metav1.PatchOptions{})
	testtool.Must(t, err)
}
