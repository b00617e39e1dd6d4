package why

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/simulation"
)

// withVNPU gives the scene's one pool vNPU's plugin and scheduler, until the test ends.
func (s *scene) withVNPU() {
	s.configure(func(string) string { return "tiers: [{plugins: [{name: " + ascend.VNPUSchedulerPlugin + "}]}]" })
	s.apply(`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: vnpu, namespace: kube-system,
  annotations: {npu.openfuyao.com/generated: "true"}, labels: {%s: vnpu.devicePlugin, %s: default}},
 spec: {selector: {matchLabels: {a: a}}, template: {metadata: {labels: {a: a}}, spec: {containers: [{name: a, image: a}]}}}}`,
		node.LabelComponent, node.LabelPool)
	s.t.Cleanup(func() {
		s.must(s.Client.AppsV1().DaemonSets("kube-system").Delete(s.ctx, "vnpu", metav1.DeleteOptions{}))
	})
	s.boot()
	for _, server := range s.servers {
		s.must(simulation.VNPUPlugin{Client: s.Client, Node: server.name, Cards: 8, Split: 10}.Offer(s.ctx))
	}
}

func TestNoCauseIsMadeUpUnderVNPUOrDRA(t *testing.T) {
	vnpu := gang{kind: livejob.VolcanoJobs, pods: 1, cards: 1, resource: ascend.VNPUNumber, resources: ascend.VNPUCores + ": 50"}
	scenes(t, old, map[string]func(*scene){
		"a vNPU, whose cores no node shows": func(s *scene) {
			s.withVNPU()
			s.submit(vnpu).admitted()
			s.ask("train").is(Waiting, "CauseUnknown", "where its vNPUs would fit was not worked out")
		},
		"a vNPU that the scheduler refuses": func(s *scene) {
			s.withVNPU()
			s.submit(vnpu).admitted(said(5, "NodePredicateFailed", "no card has room"))
			s.ask("train").is(Waiting, "SchedulerRefuses", "no card has room")
		},
		"a vNPU where no pool has any": func(s *scene) {
			s.submit(vnpu).admitted()
			s.ask("train").is(Waiting, "JobResource", "no pool offers huawei.com/vnpu-number")
		},
		"whole cards, which a node under DRA still shows": func(s *scene) {
			s.boot()
			s.hold("job-a", "n1", 0)
			s.must(s.client.EditNode(s.ctx, "n2", func(n *corev1.Node) error {
				n.Annotations[node.AnnotationReport] = strings.Replace(n.Annotations[node.AnnotationReport], "{", `{"plugin": "dra", `, 1)
				return nil
			}))
			s.submit(gang{pods: 1, cards: 8}).admitted()
			s.ask("train").is(Waiting, "CardsInUse", "n1 has 7 free").omits("n2")
		},
	})
}
