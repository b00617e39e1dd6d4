package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

var shared = testcluster.Shared{Setup: func(ctx context.Context, cluster *testcluster.Cluster) error {
	// The garbage collector learns of a new kind only every 30 seconds, so these come first.
	crds, err := os.ReadFile("testdata/foreign-crds.yaml")
	if err == nil {
		_, err = cluster.Apply(ctx, crds)
	}
	return err
}}

// testLabel is on what a test makes beside the rendered objects, so that it can be cleared away.
const testLabel = "test"

// scratchKinds are the kinds of which every object is a test's.
var scratchKinds = []schema.GroupKind{
	{Kind: "PodTemplate"},
	{Group: "npu.openfuyao.com", Kind: "NPUClusterPolicy"},
	{Group: "argoproj.io", Kind: "Application"},
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"},
	{Group: "batch.volcano.sh", Kind: "Job"},
	{Group: "scheduling.volcano.sh", Kind: "PodGroup"},
	{Group: "policy", Kind: "PodDisruptionBudget"},
}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

// world is the shared control plane, empty at the start of a test, with the
// machines that the test adds.
type world struct {
	*testcluster.Cluster
	t      *testing.T
	ctx    context.Context
	client *kube.Client

	kubelets *simulation.Simulation
	machines map[string]*machine
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{Cluster: shared.Get(t), t: t, ctx: context.WithoutCancel(t.Context()), machines: map[string]*machine{}}
	var err error
	w.client, err = kube.New(w.Config, 0)
	w.must(err)
	t.Cleanup(w.empty)
	return w
}

// in is the same world, for a subtest.
func (w *world) in(t *testing.T) *world {
	sub := *w
	sub.t = t
	return &sub
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// empty leaves only namespaces, CRDs and what Kubernetes itself made.
func (w *world) empty() {
	w.client.Rediscover()
	for _, kind := range append(stack.Kinds(), scratchKinds...) {
		objects, err := w.client.List(w.ctx, kind, metav1.ListOptions{})
		w.must(err)
		objects = slices.DeleteFunc(objects, func(o *kube.Object) bool {
			isDeviceInfo := strings.HasPrefix(o.GetName(), ascend.DeviceInfo.Prefix)
			return !stack.Generated(o) && !isDeviceInfo && o.GetLabels()[testLabel] == "" && !slices.Contains(scratchKinds, kind)
		})
		w.must(kube.ForEach(w.ctx, objects, kube.Writers, func(o *kube.Object) error {
			return w.client.Delete(w.ctx, kinds.IDOf(o), metav1.DeletePropagationBackground)
		}))
	}
	w.must(w.Client.CoreV1().Nodes().DeleteCollection(w.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	w.must(testtool.Poll(w.ctx, func() error {
		pods, err := w.client.Pods(w.ctx, "", "")
		if err != nil || len(pods) == 0 {
			return err
		}
		w.must(kube.ForEach(w.ctx, pods, kube.Writers, func(pod *corev1.Pod) error {
			return kube.IgnoreNotFound(w.Client.CoreV1().Pods(pod.Namespace).Delete(w.ctx, pod.Name, *metav1.NewDeleteOptions(0)))
		}))
		return fmt.Errorf("%d pods are left", len(pods))
	}))
}

// Sections that a test which is not about them switches off, to start fewer pods.
const (
	noServices = "trainer: {managed: false}\nvccontroller: {managed: false}\nvcscheduler: {managed: false}\nclusterd: {managed: false}\n"
	noExtras   = "rscontroller: {managed: false}\nmindiotft: {managed: false}\nmindioacp: {managed: false}\n"
)

// policyFile saves a policy with that spec.
func policyFile(tb testing.TB, spec string) string {
	tb.Helper()
	name := filepath.Join(tb.TempDir(), "policy.yaml")
	text := "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata: {name: cluster}\nspec:\n  " +
		strings.ReplaceAll(strings.TrimSpace(spec), "\n", "\n  ") + "\n"
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		tb.Fatal(err)
	}
	return name
}

// manifests renders a policy, and leaves out the objects that any of omit matches.
func manifests(tb testing.TB, file string, omit ...func(fn.Object) bool) []byte {
	tb.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	result := fn.Render(policy.Decode(file, text), nil)
	for _, matches := range omit {
		result.Objects = slices.DeleteFunc(result.Objects, matches)
	}
	var stream bytes.Buffer
	if err := result.WriteStream(&stream); err != nil || result.Findings.HasErrors() {
		tb.Fatal(err, result.Findings)
	}
	return stream.Bytes()
}

func (w *world) rendered(file string) *stack.Rendered {
	w.t.Helper()
	rendered, err := newApp(genericiooptions.IOStreams{ErrOut: w.t.Output()}).render(file)
	w.must(err)
	return rendered
}

// sync renders and applies a policy, as a GitOps tool without pruning would, and returns its file.
func (w *world) sync(spec string) string {
	w.t.Helper()
	file := policyFile(w.t, spec)
	// The server takes long over Volcano's CRDs, even if they have not changed.
	hashes := map[string]string{}
	w.must(w.client.EachMetadata(w.ctx, kinds.CRD, metav1.ListOptions{}, func(crd *metav1.PartialObjectMetadata) {
		if crd.DeletionTimestamp == nil {
			hashes[crd.Name] = crd.Annotations[node.AnnotationHash]
		}
	}))
	w.apply(string(manifests(w.t, file, func(o fn.Object) bool {
		return o.Kind == kinds.CRD.Kind && hashes[o.Name] != "" && bytes.Contains(o.YAML, []byte(hashes[o.Name]))
	})))
	return file
}

func (w *world) apply(stream string) []*kube.Object {
	w.t.Helper()
	objects, err := w.Apply(w.ctx, []byte(stream))
	w.must(err)
	w.client.Rediscover()
	return objects
}

func (w *world) node(name string) stack.Node {
	w.t.Helper()
	n, err := w.client.Node(w.ctx, name)
	w.must(err)
	return stack.NewNode(n)
}

func (w *world) stack() *stack.Stack {
	w.t.Helper()
	live, err := stack.Read(w.ctx, w.client)
	w.must(err)
	return live
}

func (w *world) editNode(name string, edit func(*corev1.Node)) {
	w.t.Helper()
	w.must(w.client.EditNode(w.ctx, name, func(n *corev1.Node) error { edit(n); return nil }))
}

func (w *world) get(ref kinds.ID) *kube.Object {
	w.t.Helper()
	object, err := w.client.Get(w.ctx, ref)
	w.must(err)
	return object
}

// job puts a pod on a node. Its spec is the YAML fields after the container's image.
func (w *world) job(name, on, container, spec string) (end func()) {
	w.t.Helper()
	w.apply(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: default}, "+
		"spec: {nodeName: %s, containers: [{name: main, image: job, %s}], %s}}", name, on, container, spec))
	return func() { w.must(w.Client.CoreV1().Pods("default").Delete(w.ctx, name, *metav1.NewDeleteOptions(0))) }
}

const eightCards = "resources: {limits: {huawei.com/Ascend910: 8}}"

// watchAll calls see for every object and every change, in order, until stop returns.
func watchAll[T runtime.Object](
	w *world, open func(context.Context, metav1.ListOptions) (watch.Interface, error), see func(object T, deleted bool),
) (stop func()) {
	changes, err := open(w.ctx, metav1.ListOptions{ResourceVersion: "0"})
	w.must(err)
	w.t.Cleanup(changes.Stop)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for event := range changes.ResultChan() {
			if object, ok := event.Object.(T); ok {
				see(object, event.Type == watch.Deleted)
			}
		}
	}()
	return func() {
		select {
		case <-ended:
			w.t.Error("the watch ended early, so changes were missed")
		default:
		}
		changes.Stop()
		<-ended
	}
}

// output is a command's stream, which a test may read while the command runs.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// run is one command line, running or ended.
type run struct {
	tb             testing.TB
	args           []string
	stdout, stderr output
	interrupt      func()
	ended          chan struct{}
	code           int
}

func start(tb testing.TB, args ...string) *run {
	ctx, cancel := context.WithTimeout(tb.Context(), 2*testtool.Patience)
	r := &run{tb: tb, args: args, interrupt: cancel, ended: make(chan struct{})}
	go func() {
		defer close(r.ended)
		defer cancel()
		streams := genericiooptions.IOStreams{In: strings.NewReader(""), Out: &r.stdout, ErrOut: &r.stderr}
		r.code = Run(ctx, append([]string{"kubectl-npu"}, args...), streams)
	}()
	return r
}

// npu starts a command as the administrator.
func (w *world) npu(args ...string) *run {
	interval := "100ms"
	if args[0] == "wait" {
		interval = "400ms" // Each look reads the whole stack, and so slows what it waits for.
	}
	return start(w.t, append(args, "--kubeconfig", w.Kubeconfig, "--interval", interval)...)
}

func (r *run) String() string {
	return fmt.Sprintf("kubectl npu %s\n%s%s", strings.Join(r.args, " "), &r.stdout, &r.stderr)
}

// wait returns once the command has ended.
func (r *run) wait() *run {
	<-r.ended
	return r
}

// exits waits for the command to end with that code, having printed each of the texts.
func (r *run) exits(code int, texts ...string) *run {
	r.tb.Helper()
	if <-r.ended; r.code != code {
		r.tb.Fatalf("exit code %d, want %d: %s", r.code, code, r)
	}
	if err := r.lacks(texts...); err != nil {
		r.tb.Fatal(err)
	}
	r.tb.Log(r)
	return r
}

// lacks compares without regard to the width of columns.
func (r *run) lacks(texts ...string) error {
	printed := strings.Join(strings.Fields(r.stdout.String()+r.stderr.String()), " ")
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			return fmt.Errorf("no %q in: %s", text, r)
		}
	}
	return nil
}

// says waits until the running command has printed each of the texts.
func (r *run) says(texts ...string) *run {
	r.tb.Helper()
	testtool.Eventually(r.tb, func() error {
		select {
		case <-r.ended:
			r.exits(r.code, texts...)
		default:
		}
		return r.lacks(texts...)
	})
	return r
}

// eventually repeats a command until it has that exit code and prints each of the texts.
func (w *world) eventually(args []string, code int, texts ...string) (last *run) {
	w.t.Helper()
	testtool.Eventually(w.t, func() error {
		last = w.npu(args...)
		if <-last.ended; last.code != code {
			return fmt.Errorf("exit code %d, want %d: %s", last.code, code, last)
		}
		return last.lacks(texts...)
	})
	return last.exits(code)
}

func decode[T any](r *run) (value T) {
	r.tb.Helper()
	if err := json.Unmarshal([]byte(r.stdout.String()), &value); err != nil {
		r.tb.Fatalf("%v: %s", err, r)
	}
	return value
}
