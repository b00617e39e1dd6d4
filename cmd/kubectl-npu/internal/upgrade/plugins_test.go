package upgrade

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

func TestAnUpgradeWaitsForAPodWithAClaimOrAVNPU(t *testing.T) {
	for plugin, ask := range map[node.Plugin]func(*corev1.PodSpec){
		node.PluginDRA: func(pod *corev1.PodSpec) { pod.ResourceClaims = []corev1.PodResourceClaim{{Name: "npu"}} },
		node.PluginVNPU: func(pod *corev1.PodSpec) {
			pod.Containers[0].Resources.Limits = corev1.ResourceList{ascend.VNPUNumber: resource.MustParse("1")}
		},
	} {
		withFleet(t, "a", func(f *fleet) {
			m := f.machine("a")
			f.Remove(m.ownPod(node.DevicePlugin))
			m.plugin, m.heartbeat.Time = plugin, time.Time{}
			job := tenantPod("job", "", false)
			job.Spec.NodeName = m.name
			ask(&job.Spec)
			f.Put(job)
		}, func(f *fleet) {
			r := f.says(f.begin(Options{}), "waiting for default/job")
			time.Sleep(time.Minute)
			f.Do(func() {
				// A pod with a claim needs its plugin in order to end.
				if m := f.machine("a"); m.approval() != "" || m.ownPod(plugin.Component()) == nil {
					f.Failf("the upgrade has begun beside a job of the %s", plugin.Title())
				}
			})
			f.endPods()
			f.ends(r, "", "a: done")
			f.checkUpgraded("a")
		})
	}
}
