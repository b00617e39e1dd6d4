package why

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/workload"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func sharingPool(chip node.Chip, section string) string {
	return fmt.Sprintf("{name: default, chip: %s, sharing: {%s}}", chip, section)
}

// hasLayout leaves one node, of two cards, with that layout in a pool whose policy names another, or the same.
func (s *scene) hasLayout(chip node.Chip, applied, desired string, plugin simulation.DevicePlugin) {
	s.servers = s.servers[:1]
	n := s.n(1)
	n.chip, n.cards, n.plugin, n.sharing = chip, 2, plugin, &node.SharingReport{Applied: applied, Desired: desired}
	n.labels = map[string]string{node.LabelPool: node.DefaultPool, "accelerator": chip.Accelerator(), sharing.SoftLabel: "true"}
}

// holdPart gives another pod some of a resource, on the device of that name.
func (s *scene) holdPart(name, resource string, amount int, device string) {
	s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: ml, annotations: {huawei.com/AscendReal: %q}},
 spec: {nodeName: n1, containers: [{name: main, image: job, resources: {limits: {%s: %d}}}]}}`, name, device, resource, amount)
}

// serve makes the Deployment that npu-render example prints for the policy's pool, with its pods and their group.
func (s *scene) serve(pods, amount int) {
	s.t.Helper()
	live, err := stack.Read(s.ctx, s.client)
	s.must(err)
	facts, err := forjobs.Read(s.ctx, s.client, live)
	s.must(err)
	pool, _ := facts.Pool(node.DefaultPool)
	example := workload.Example{Kind: workload.Deployment, Name: "serve", Namespace: "ml", Pool: pool, Nodes: 1, Cards: amount}
	manifest, err := facts.Write(example)
	s.must(err)
	var deployment appsv1.Deployment
	s.must(yaml.Unmarshal(manifest, &deployment))
	deployment.Spec.Replicas = new(int32(pods))
	_, err = s.Client.AppsV1().Deployments("ml").Create(s.ctx, &deployment, metav1.CreateOptions{})
	s.must(err)
	for i := range pods {
		pod := &corev1.Pod{ObjectMeta: *deployment.Spec.Template.ObjectMeta.DeepCopy(), Spec: deployment.Spec.Template.Spec}
		pod.Name, pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = fmt.Sprint("serve-", i), "new"
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "serve-new", UID: "new", Controller: new(true)},
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, ascend.PodGroupAnnotation, "serve")
		_, err = s.Client.CoreV1().Pods("ml").Create(s.ctx, pod, metav1.CreateOptions{})
		s.must(err)
	}
}

const ascend310P = "huawei.com/Ascend310P"

func TestAPodThatWaitsForASliceIsExplainedInSlices(t *testing.T) {
	const layout, slice = "static=2xvir04_3c", ascend310P + "-4c.3cpu"
	halves := []string{"vir04_3c", "vir04_3c"}
	scenes(t, next, map[string]func(*scene){
		"all are in use": func(s *scene) {
			s.hasLayout(node.Chip310P, layout, layout, simulation.DevicePlugin{Slices: map[int][]string{0: halves, 1: halves}})
			for i := range 4 {
				s.holdPart(fmt.Sprint("job-", i), slice, 1, "")
			}
			s.serve(1, 1)
			s.ask("serve").is(Waiting, "CardsInUse", "a pod needs 1 slice of "+slice+" on one node", "n1 has 0 free (ml/job-0")
		},
		"the node still has whole cards": func(s *scene) {
			s.hasLayout(node.Chip310P, "none", layout, simulation.DevicePlugin{})
			s.serve(1, 1)
			s.ask("serve").is(Waiting, "LayoutPending",
				"n1 has whole cards, and gets 2 x vir04_3c on every chip only through an upgrade", "kubectl npu upgrade")
		},
		"a job for whole cards is judged by those that the node still has": func(s *scene) {
			s.hasLayout(node.Chip310P, "none", layout, simulation.DevicePlugin{})
			s.holdPart("job-a", ascend310P, 2, "Ascend310P-0,Ascend310P-1")
			s.submit(gang{kind: livejob.VolcanoJobs, pods: 1, cards: 1, resource: ascend310P, selector: "{}"}).admitted()
			s.ask("train").is(Waiting, "CardsInUse", "a pod needs 1 card", "n1 has 0 free (ml/job-a)")
		},
		"a job for whole cards, which are gone": func(s *scene) {
			s.hasLayout(node.Chip310P, layout, layout, simulation.DevicePlugin{Slices: map[int][]string{0: halves, 1: halves}})
			s.boot()
			s.must(simulation.DevicePlugin{Client: s.Client, Node: "n1", Resource: ascend310P}.Offer(s.ctx, 2, 0))
			s.submit(gang{kind: livejob.VolcanoJobs, pods: 1, cards: 1, resource: ascend310P, selector: "{}"}).admitted()
			s.ask("train").is(Waiting, "JobResource", slice)
		},
	}, sharingPool(node.Chip310P, "mode: static, slices: [{template: vir04_3c, count: 2}]"))
}

func TestAPodThatWaitsForCoresIsExplainedByCard(t *testing.T) {
	scenes(t, next, map[string]func(*scene){
		"enough in all, and on no card": func(s *scene) {
			s.hasLayout(node.Chip310P, "dynamic", "dynamic", simulation.DevicePlugin{Cores: 8})
			for i, cores := range []int{4, 2, 4, 2} {
				s.holdPart(fmt.Sprint("job-", i), ascend.CoreResource, cores, fmt.Sprintf("Ascend310P-%dc-%d-%d", cores, 100+i, i/2))
			}
			s.serve(1, 4)
			s.ask("serve").is(Waiting, "Fragmented", "a pod needs 4 cores", "n1 has 4 cores free, and at most 2 of them on one card")
		},
		"a whole card's worth": func(s *scene) {
			s.hasLayout(node.Chip310P, "dynamic", "dynamic", simulation.DevicePlugin{Cores: 8})
			s.holdPart("job-a", ascend.CoreResource, 1, "Ascend310P-1c-100-0")
			s.holdPart("job-b", ascend.CoreResource, 1, "Ascend310P-1c-116-1")
			s.serve(1, 8)
			s.ask("serve").is(Waiting, "Fragmented", "n1 has 14 cores free, and at most 7 of them on one card")
		},
	}, sharingPool(node.Chip310P, "mode: dynamic"))
}

func TestAPodThatWaitsForAShareIsExplainedInShares(t *testing.T) {
	s := newScene(t, next, sharingPool(node.Chip310P, "mode: shared, count: 2"))
	s.hasLayout(node.Chip310P, "shared=2", "shared=2", simulation.DevicePlugin{Shares: 2})
	s.serve(5, 1)
	// The real kube-scheduler places these pods, so the answer is fixed only once it has placed all that fit.
	s.boot()
	testtool.Eventually(t, func() error {
		placed, err := s.Client.CoreV1().Pods("ml").List(s.ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=n1"})
		if err == nil && len(placed.Items) < 4 {
			err = fmt.Errorf("only %d pods are placed", len(placed.Items))
		}
		return err
	})
	s.ask("serve").is(Waiting, "TooFewCards", "a pod needs 1 share", "the cluster has 4 shares on 1 node")
}

func TestAPodThatWaitsForASoftShareIsExplainedInPercent(t *testing.T) {
	scenes(t, next, map[string]func(*scene){
		"enough in all, and on no card": func(s *scene) {
			s.hasLayout(node.Chip910B, "soft", "soft", simulation.DevicePlugin{Shares: 100})
			s.holdPart("job-a", ascend910, 60, "Ascend910-0")
			s.holdPart("job-b", ascend910, 70, "Ascend910-1")
			s.serve(1, 50)
			s.ask("serve").is(Waiting, "Fragmented", "n1 has 70 percent free, and at most 40 of them on one card (ml/job-a, ml/job-b)")
		},
		"room for some of the replicas is room for none": func(s *scene) {
			s.hasLayout(node.Chip910B, "soft", "soft", simulation.DevicePlugin{Shares: 100})
			s.holdPart("job-a", ascend910, 60, "Ascend910-0")
			s.serve(3, 50)
			s.ask("serve").is(Waiting, "CardsInUse", "no node has room", "n1 has room for 2 of the job's 3 pods")
		},
		"the node still has whole cards, under the same name": func(s *scene) {
			s.hasLayout(node.Chip910B, "none", "soft", simulation.DevicePlugin{})
			s.serve(1, 2)
			s.ask("serve").is(Waiting, "LayoutPending", "a pod needs 2 percent", "gets soft shares only through an upgrade")
		},
	}, sharingPool(node.Chip910B, "mode: soft"))
}
