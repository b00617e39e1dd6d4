package servertest

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first generated policy")
	policies  = flag.Uint64("policies", 300, "number of policies to generate")
)

func TestTheServerAcceptsWhatAnAcceptedPolicyRenders(t *testing.T) {
	server := newJudge(t)
	targets := patchTargets(t)
	var accepted uint64
	for seed := *firstSeed; seed < *firstSeed+*policies; seed++ {
		text, err := generator{rand.New(rand.NewPCG(seed, 0))}.policy(targets)
		must(t, err)
		result := render(text)
		if result.Findings.HasErrors() {
			continue
		}
		accepted++
		for _, object := range result.Objects {
			if err := server.try(t.Context(), object); err != nil {
				t.Errorf("-seed %d -policies 1: %s %s: %v\n%s", seed, object.Kind, object.Name, err, text)
				break
			}
		}
	}
	t.Logf("accepted %d of %d policies, with %d distinct objects", accepted, *policies, len(server.passed))
	lopsided := accepted < *policies/4 || accepted > *policies*3/4
	if *policies >= 100 && lopsided {
		t.Error("the generator must make a fair share of both good and bad policies")
	}
}

// The generated patch is applied here, without the renderer, so that the server can be asked about what we refuse.
func TestWhatWeSayTheServerWouldRejectItRejects(t *testing.T) {
	server := newJudge(t)
	targets := patchTargets(t)
	var refused uint64
	for seed := *firstSeed; seed < *firstSeed+*policies; seed++ {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		target, operation, err := g.change(targets)
		must(t, err)
		operations, err := json.Marshal([]tree{operation})
		must(t, err)
		spec := baseSpec()
		spec["patches"] = []tree{patchOn(target, operations)}
		text, err := policyText(spec)
		must(t, err)
		claims := fmt.Sprint(errorsOf(render(text)))
		if !strings.Contains(claims, "the API server would reject") {
			continue
		}
		refused++
		if server.try(t.Context(), patched(t, target, operations)) == nil {
			t.Errorf("-seed %d -policies 1: the server takes %s on %s, but we say:\n%s", seed, operations, target.GetName(), claims)
		}
	}
	if *policies >= 100 && refused < *policies/20 {
		t.Errorf("only %d of %d patches were refused", refused, *policies)
	}
}

func patched(t *testing.T, target *unstructured.Unstructured, operations []byte) fn.Object {
	t.Helper()
	data, err := target.MarshalJSON()
	must(t, err)
	patch, err := jsonpatch.DecodePatch(operations)
	must(t, err)
	data, err = patch.Apply(data)
	must(t, err)
	var meta metav1.PartialObjectMetadata
	must(t, json.Unmarshal(data, &meta))
	return fn.Object{APIVersion: meta.APIVersion, Kind: meta.Kind, Namespace: meta.Namespace, Name: meta.Name, YAML: data}
}

func TestTheJudgeRefusesABadWorkloadAndABadPod(t *testing.T) {
	server := newJudge(t)
	for container, want := range map[string]string{
		`{name: A, image: a}`:    "containers[0].name",
		`{name: a, image: " a"}`: "its pod",
	} {
		manifest := `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a, namespace: default}, spec: {selector: {matchLabels: {a: b}},
			template: {metadata: {labels: {a: b}}, spec: {containers: [` + container + `]}}}}`
		err := server.try(t.Context(), fn.Object{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: "default", Name: "a",
			YAML: []byte(strings.ReplaceAll(manifest, "\t", " "))})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", container, err, want)
		}
	}
}

// patchTargets leaves out the kinds of which only the metadata is checked.
func patchTargets(t *testing.T) []*unstructured.Unstructured {
	t.Helper()
	text, err := policyText(baseSpec())
	must(t, err)
	result := render(text)
	if result.Findings.HasErrors() {
		t.Fatal(errorsOf(result))
	}
	var targets []*unstructured.Unstructured
	for _, object := range result.Objects {
		target := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal(object.YAML, target))
		if scheme.Scheme.Recognizes(target.GroupVersionKind()) && !strings.HasPrefix(object.Kind, "ValidatingAdmission") {
			targets = append(targets, target)
		}
	}
	return targets
}

// judge asks the API server about objects in dry runs, and stores only namespaces.
type judge struct {
	*testcluster.Cluster
	passed  map[string]bool
	clients map[string]dynamic.ResourceInterface
}

func newJudge(t *testing.T) judge {
	t.Helper()
	// The server's warnings on odd values would flood the log.
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	return judge{shared.Get(t), map[string]bool{}, map[string]dynamic.ResourceInterface{}}
}

// client also makes the object's namespace.
func (j judge) client(ctx context.Context, object fn.Object) (client dynamic.ResourceInterface, err error) {
	key := object.Kind + " " + object.Namespace
	if j.clients[key] != nil {
		return j.clients[key], nil
	}
	if object.Namespace != "" {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: object.Namespace}}
		_, err := j.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, err
		}
	}
	j.clients[key], err = j.Resource(schema.FromAPIVersionAndKind(object.APIVersion, object.Kind), object.Namespace)
	return j.clients[key], err
}

func (j judge) try(ctx context.Context, object fn.Object) error {
	// The Prometheus operator's CRDs are not installed.
	if j.passed[string(object.YAML)] || strings.HasPrefix(object.APIVersion, "monitoring.coreos.com/") {
		return nil
	}
	dryRun := []string{metav1.DryRunAll}
	client, err := j.client(ctx, object)
	if err != nil {
		return err
	}
	_, err = client.Patch(ctx, object.Name, types.ApplyPatchType, object.YAML, metav1.PatchOptions{
		DryRun: dryRun, FieldManager: testcluster.FieldManager, Force: new(true), FieldValidation: metav1.FieldValidationStrict,
	})
	if err != nil {
		return err
	}
	if object.Kind == "DaemonSet" || object.Kind == "Deployment" {
		var workload struct {
			Spec struct{ Template corev1.PodTemplateSpec }
		}
		if err := yaml.Unmarshal(object.YAML, &workload); err != nil {
			return err
		}
		template := workload.Spec.Template
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "pod", Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers},
			Spec:       template.Spec,
		}
		if _, err := j.Client.CoreV1().Pods(object.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: dryRun}); err != nil {
			return fmt.Errorf("its pod: %w", err)
		}
	}
	j.passed[string(object.YAML)] = true
	return nil
}

func TestWhatNewerServersAllowIsRenderedOnlyForThem(t *testing.T) {
	server := newJudge(t)
	for _, pod := range []string{
		`{dnsConfig: {searches: ["."]}}`, `{dnsConfig: {searches: [_tcp.example.com]}}`, `{containers: [{name: noded, env: [{name: "1 A"}]}]}`,
	} {
		spec := baseSpec()
		spec["patches"] = []tree{{"target": tree{"kind": "DaemonSet", "name": "noded"}, "patch": "spec: {template: {spec: " + pod + "}}"}}
		for version, allowed := range map[string]bool{"1.31": false, "1.34": true} {
			spec["kubernetesVersion"] = version
			text, err := policyText(spec)
			must(t, err)
			result := render(text)
			if result.Findings.HasErrors() == allowed {
				t.Errorf("%s on %s: the errors are %v", pod, version, errorsOf(result))
			}
			for _, object := range result.Objects {
				must(t, server.try(t.Context(), object))
			}
		}
	}
}
