package why

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// No controller runs, so each test writes what Volcano, the trainer and the kubelet would.
var shared = testcluster.Shared{Options: testcluster.Options{Controllers: []string{"serviceaccount-controller"}}}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

const (
	ascend910 = "huawei.com/Ascend910"
	old, next = "v7.3.0", "v26.1.0"
)

// scene is a cluster with the stack of one release, and the namespace ml.
type scene struct {
	*testcluster.Cluster
	t       *testing.T
	ctx     context.Context
	client  *kube.Client
	release string
	// pools is the policy's field of that name.
	pools string
	// servers become nodes when the first question is asked. They start as n1 and n2, with eight healthy 910B cards each.
	servers []*server
	// clusterDSilent leaves out ClusterD's ConfigMap.
	clusterDSilent bool
	booted         bool
}

type server struct {
	name   string
	chip   node.Chip
	cards  int
	labels map[string]string
	taints []corev1.Taint
	health simulation.Health
	// unallocatable counts the cards that the kubelet does not offer.
	unallocatable  int
	cordoned, down bool
	// sharing is its agent's report, and plugin has the fields by which its device plugin cuts or shares the cards.
	sharing *node.SharingReport
	plugin  simulation.DevicePlugin
}

// installed is the release, and the pools, of the stack that the shared cluster has.
var installed string

func newScene(t *testing.T, release string, pools ...string) *scene {
	s := &scene{Cluster: shared.Get(t), t: t, ctx: context.WithoutCancel(t.Context()), release: release, pools: strings.Join(pools, ",")}
	var err error
	s.client, err = kube.New(s.Config, 0)
	s.must(err)
	if installed != s.release+s.pools {
		s.install()
	}
	for _, name := range []string{"n1", "n2"} {
		s.servers = append(s.servers, &server{name: name, chip: node.Chip910B, cards: 8, labels: map[string]string{
			node.LabelPool: node.DefaultPool, "accelerator": "huawei-Ascend910", "accelerator-type": "module-910b-8",
		}})
	}
	t.Cleanup(s.clear)
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) install() {
	result := fn.Render(policy.Decode("", fmt.Appendf(nil, `{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, spec: {
  release: %s, driver: {managed: false}, rscontroller: {managed: false}, mindiotft: {managed: false}, mindioacp: {managed: false},
  exporter: {managed: false}, pools: [%s]}}`, s.release, s.pools)), nil)
	if installed != "" {
		result.Objects = slices.DeleteFunc(result.Objects, func(o fn.Object) bool { return o.Kind == kinds.CRD.Kind })
	}
	var stream bytes.Buffer
	if s.must(result.WriteStream(&stream)); result.Findings.HasErrors() {
		s.t.Fatal(result.Findings)
	}
	s.apply("%s", &stream)
	s.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: ml}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {weight: 1}}`)
	deployments, err := s.client.Deployments(s.ctx, "")
	s.must(err)
	for _, d := range deployments {
		s.setReady(d.Namespace, d.Name, 1)
	}
	installed = s.release + s.pools
}

func (s *scene) setReady(namespace, deployment string, ready int) {
	s.status(livejob.Deployments, namespace, deployment,
		`{observedGeneration: 99, replicas: 1, updatedReplicas: 1, readyReplicas: %d, availableReplicas: %[1]d}`, ready)
}

// stop leaves one of the stack's Deployments without a ready pod, until the test ends.
func (s *scene) stop(namespace, deployment string) {
	s.setReady(namespace, deployment, 0)
	s.t.Cleanup(func() { s.setReady(namespace, deployment, 1) })
}

// configure edits the scheduler's configuration, until the test ends.
func (s *scene) configure(edit func(string) string) {
	configMaps := s.Client.CoreV1().ConfigMaps(ascend.VolcanoNamespace)
	configMap, err := configMaps.Get(s.ctx, "volcano-scheduler-configmap", metav1.GetOptions{})
	s.must(err)
	write := func(text string) {
		configMap.Data[ascend.SchedulerConfigKey], configMap.ResourceVersion = text, ""
		_, err = configMaps.Update(s.ctx, configMap, metav1.UpdateOptions{FieldManager: testcluster.FieldManager})
		s.must(err)
	}
	before := configMap.Data[ascend.SchedulerConfigKey]
	write(edit(before))
	s.t.Cleanup(func() { write(before) })
}

func (s *scene) clear() {
	core, now, all := s.Client.CoreV1(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}
	now.PropagationPolicy = new(metav1.DeletePropagationBackground)
	for _, kind := range livejob.Types() {
		s.must(s.client.Dynamic.Resource(kind.Resource).Namespace("ml").DeleteCollection(s.ctx, now, all))
	}
	s.must(s.client.Dynamic.Resource(livejob.QueueResource).DeleteCollection(s.ctx, now,
		metav1.ListOptions{FieldSelector: "metadata.name!=default"}))
	s.must(core.Nodes().DeleteCollection(s.ctx, now, all))
	s.must(core.Events("ml").DeleteCollection(s.ctx, now, all))
	s.must(core.ResourceQuotas("ml").DeleteCollection(s.ctx, now, all))
	published := map[string]string{"kube-system": "mx-consumer-cim", "mindx-dl": "mx-consumer-volcano", "cluster-system": ""}
	for namespace, label := range published {
		s.must(core.ConfigMaps(namespace).DeleteCollection(s.ctx, now, metav1.ListOptions{LabelSelector: label}))
	}
}

func (s *scene) apply(format string, args ...any) *kube.Object {
	s.t.Helper()
	objects, err := s.Apply(s.ctx, fmt.Appendf(nil, format, args...))
	s.must(err)
	return objects[0]
}

// status merges YAML into an object's status. A PodGroup has no subresource for it.
func (s *scene) status(kind livejob.Type, namespace, name, format string, args ...any) {
	s.t.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{status: "+format+"}", args...))
	s.must(err)
	subresources := []string{"status"}
	if kind == livejob.PodGroups {
		subresources = nil
	}
	_, err = s.client.Dynamic.Resource(kind.Resource).Namespace(namespace).
		Patch(s.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, subresources...)
	s.must(err)
}

func (s *scene) boot() {
	s.booted = true
	_, err := s.AddNode(s.ctx, testcluster.Node{Name: "cp", Taints: []corev1.Taint{{Key: "control-plane", Effect: "NoSchedule"}}})
	s.must(err)
	for _, server := range s.servers {
		s.add(server)
	}
	if s.clusterDSilent {
		return
	}
	ctx, stop := context.WithCancel(s.ctx)
	stopped := make(chan error)
	go func() { stopped <- simulation.ClusterD{Client: s.Client, Image: "clusterd:" + s.release}.Run(ctx) }()
	testtool.Eventually(s.t, func() error {
		_, err := s.Client.CoreV1().ConfigMaps(ascend.Namespace).Get(s.ctx, "cluster-info-device-0", metav1.GetOptions{})
		return err
	})
	stop()
	<-stopped
}

func (s *scene) add(server *server) {
	healthy := server.cards - server.unallocatable
	report, err := json.Marshal(node.Report{
		Version: node.ReportVersion, Chip: server.chip, Expected: server.cards, Present: server.cards, Healthy: healthy, Sharing: server.sharing,
	})
	s.must(err)
	n, err := s.AddNode(s.ctx, testcluster.Node{
		Name: server.name, Labels: server.labels, Taints: server.taints, Annotations: map[string]string{node.AnnotationReport: string(report)},
	})
	s.must(err)
	n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{
		Type: node.ConditionReady, Status: corev1.ConditionTrue, Reason: string(node.ReasonReady), LastHeartbeatTime: metav1.Now(),
	})
	if server.down {
		n.Status.Conditions[0].Status = corev1.ConditionUnknown
	}
	_, err = s.Client.CoreV1().Nodes().UpdateStatus(s.ctx, n, metav1.UpdateOptions{})
	s.must(err)
	s.must(s.client.EditNode(s.ctx, n.Name, func(n *corev1.Node) error { n.Spec.Unschedulable = server.cordoned; return nil }))
	plugin := server.plugin
	plugin.Client, plugin.Node, plugin.Resource, plugin.Cards = s.Client, n.Name, server.chip.Resource(), server.cards
	if server.sharing == nil {
		s.must(plugin.Offer(s.ctx, server.cards, healthy))
	} else {
		s.must(plugin.OfferAll(s.ctx))
	}
	s.must(plugin.Annotate(s.ctx, server.health))
	s.must(plugin.Publish(s.ctx, server.health, time.Now()))
}

func (s *scene) n(number int) *server { return s.servers[number-1] }

func (s *server) breakCard(number int) {
	s.health.Faults, s.unallocatable = map[int]string{number: "80E3A201"}, 1
}

func (s *scene) dropEveryLink() {
	for _, server := range s.servers {
		server.health.NetworkFaults = []int{0, 1, 2, 3, 4, 5, 6, 7}
	}
}

func (s *scene) isolate(on, card string) {
	s.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: clusterd-manual-info-cm, namespace: cluster-system},
 data: {%s: '{"Total": [%q]}'}}`, on, card)
}

// hold gives some cards of a node to another pod, whose annotation names them.
func (s *scene) hold(name, on string, cards ...int) {
	var names []string
	for _, card := range cards {
		names = append(names, fmt.Sprint("Ascend910-", card))
	}
	s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: ml, annotations: {huawei.com/AscendReal: %q}},
 spec: {nodeName: %s, containers: [{name: main, image: job, resources: {limits: {%s: %d}}}]}}`,
		name, strings.Join(names, ","), on, ascend910, len(cards))
}

// gang describes a job named train. By default it is an AscendJob that is right for the scene's servers.
type gang struct {
	kind        livejob.Type
	pods, cards int
	// selector, queue and labels replace the defaults. spec and resources add fields to its pods.
	selector, queue, labels string
	spec, resources         string
	resource, scheduler     string
}

func (g gang) podSpec() string {
	amounts := fmt.Sprintf("{%s: %d, %s}", cmp.Or(g.resource, ascend910), g.cards, g.resources)
	return fmt.Sprintf(`{schedulerName: %s, runtimeClassName: ascend, nodeSelector: %s,
  containers: [{name: ascend, image: job, resources: {requests: %s, limits: %[3]s}}], %s}`,
		cmp.Or(g.scheduler, "volcano"), cmp.Or(g.selector, "{accelerator-type: module-910b-8}"), amounts, g.spec)
}

// submitted is a job in the cluster.
type submitted struct {
	*scene
	gang
	object *kube.Object
}

func (s *scene) submit(g gang) *submitted {
	s.t.Helper()
	g.kind, g.queue = cmp.Or(g.kind, livejob.AscendJobs), cmp.Or(g.queue, "default")
	head := fmt.Sprintf("apiVersion: %s, kind: %s, metadata: {name: train, namespace: ml, labels: {framework: pytorch, %s}}",
		g.kind.Resource.GroupVersion(), g.kind.Kind, g.labels)
	template := "{metadata: {labels: {app: train}}, spec: " + g.podSpec() + "}"
	var spec string
	switch g.kind {
	case livejob.AscendJobs:
		roles := "Master: {replicas: 1, template: " + template + "}"
		if g.pods > 1 {
			roles += fmt.Sprintf(", Worker: {replicas: %d, template: %s}", g.pods-1, template)
		}
		spec = fmt.Sprintf("runPolicy: {schedulingPolicy: {minAvailable: %d, queue: %s}}, replicaSpecs: {%s}", g.pods, g.queue, roles)
	case livejob.VolcanoJobs:
		spec = fmt.Sprintf("schedulerName: volcano, minAvailable: %d, queue: %s, tasks: [{name: w, replicas: %[1]d, template: %[3]s}]",
			g.pods, g.queue, template)
	default:
		spec = fmt.Sprintf("replicas: %d, selector: {matchLabels: {app: train}}, template: %s", g.pods, template)
	}
	return &submitted{s, g, s.apply("{%s, spec: {%s}}", head, spec)}
}

func (j *submitted) owner() string {
	if j.kind == livejob.Deployments {
		return "{apiVersion: apps/v1, kind: ReplicaSet, name: train-new, uid: new, controller: true}"
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: train, uid: %q, controller: true}",
		j.object.GetAPIVersion(), j.object.GetKind(), j.object.GetUID())
}

// said is a condition of a PodGroup, from the scheduler's cycle of that number.
func said(cycle int, reason, message string) string {
	return fmt.Sprintf(`{type: Unschedulable, status: "True", transitionID: c%d, lastTransitionTime: "2026-01-01T00:00:0%[1]dZ",
 reason: %q, message: %q}`, cycle, reason, message)
}

// group adds the job's PodGroup. Volcano's own condition, which it writes whatever the cause, is of cycle 5.
func (j *submitted) group(phase string, conditions ...string) *submitted {
	j.t.Helper()
	j.apply(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: train-group, namespace: ml, ownerReferences: [%s]},
 spec: {minMember: %d, queue: %s, minResources: {%s: %d}}}`, j.owner(), j.pods, j.queue, cmp.Or(j.resource, ascend910), j.pods*j.cards)
	if phase != "" {
		conditions = append([]string{said(5, gangReason, "1/1 tasks in gang unschedulable: pod group is not ready")}, conditions...)
		j.status(livejob.PodGroups, "ml", "train-group", "{phase: %s, conditions: [%s]}", phase, strings.Join(conditions, ", "))
	}
	return j
}

// makePods adds the pods train-0 and so on, without nodes.
func (j *submitted) makePods() *submitted {
	j.t.Helper()
	for i := range j.pods {
		j.apply(`{apiVersion: v1, kind: Pod, metadata: {name: train-%d, namespace: ml, labels: {app: train, pod-template-hash: new},
 annotations: {scheduling.k8s.io/group-name: train-group}, ownerReferences: [%s]}, spec: %s}`, i, j.owner(), j.podSpec())
	}
	return j
}

// admitted is a job that is in its queue and has its pods.
func (j *submitted) admitted(conditions ...string) *submitted {
	return j.group("Inqueue", conditions...).makePods()
}

// bind gives a pod its node as a scheduler does, and then a status.
func (s *scene) bind(pod, on, status string) {
	s.t.Helper()
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod}, Target: corev1.ObjectReference{Kind: "Node", Name: on}}
	s.must(s.Client.CoreV1().Pods("ml").Bind(s.ctx, binding, metav1.CreateOptions{}))
	s.status(livejob.Pods, "ml", pod, "%s", status)
}

const (
	runs       = `{phase: Running, conditions: [{type: Ready, status: "True"}]}`
	hasNoCards = `{phase: Failed, reason: UnexpectedAdmissionError,
 message: "Pod was rejected: Allocate failed due to rpc error: code = Unknown desc = not get valid pod, which is unexpected"}`
)

func (s *scene) warn(about metav1.Object, reason, message string) {
	_, err := s.Client.CoreV1().Events("ml").Create(s.ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: "event-"},
		InvolvedObject: corev1.ObjectReference{Namespace: "ml", Name: about.GetName(), UID: about.GetUID()},
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message, LastTimestamp: metav1.Now(),
	}, metav1.CreateOptions{})
	s.must(err)
}

// reply is an answer under test.
type reply struct {
	*Answer
	t *testing.T
}

func (s *scene) askWith(client *kube.Client, argument string) reply {
	s.t.Helper()
	if !s.booted {
		s.boot()
	}
	target, err := ParseTarget(argument)
	s.must(err)
	answer, err := Ask(s.ctx, client, "ml", target)
	s.must(err)
	s.t.Log("\n" + answer.Text(false))
	return reply{answer, s.t}
}

func (s *scene) ask(argument string) reply {
	s.t.Helper()
	return s.askWith(s.client, argument)
}

// askAsTenant asks as a user who may list some resources in the namespace, or by default all.
func (s *scene) askAsTenant(argument string, resources ...string) reply {
	s.t.Helper()
	if len(resources) == 0 {
		resources = []string{`"*"`}
	}
	name := strings.Trim("tenant-"+strings.Join(resources, "-"), `"*-`)
	s.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s, namespace: ml},
 rules: [{apiGroups: ["*"], resources: [%s], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: ml},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`,
		name, strings.Join(resources, ", "))
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = name
	client, err := kube.New(config, 0)
	s.must(err)
	testtool.Eventually(s.t, func() error { _, err := client.Pods(s.ctx, "ml", ""); return err })
	return s.askWith(client, argument)
}

// is checks the state, and all the causes' codes in their order.
func (r reply) is(state State, codes string, texts ...string) reply {
	r.t.Helper()
	var got []string
	for _, cause := range r.Causes {
		if got = append(got, string(cause.Code)); cause.Next == "" {
			r.t.Errorf("%s has no next step", cause.Code)
		}
	}
	if r.State != state || strings.Join(got, " ") != codes {
		r.t.Errorf("got %s for %v, want %s for [%s]", r.State, got, state, codes)
	}
	for _, text := range texts {
		if !strings.Contains(r.Text(false), text) {
			r.t.Errorf("it does not say %q", text)
		}
	}
	return r
}

func (r reply) omits(text string) {
	r.t.Helper()
	if strings.Contains(r.Text(true), text) {
		r.t.Errorf("it says %q", text)
	}
}

// scenes runs each case, in the order of their names, on a fresh scene.
func scenes(t *testing.T, release string, cases map[string]func(*scene), pools ...string) {
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) { cases[name](newScene(t, release, pools...)) })
	}
}
