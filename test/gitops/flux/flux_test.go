// Package flux syncs the Flux overlay with the libraries that Flux's
// kustomize-controller builds, applies and prunes with, against a real control plane.
package flux

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/gitops"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const group = "kustomize.toolkit.fluxcd.io"

// controller takes the steps of one reconciliation, in kustomize-controller's order.
type controller struct {
	*gitops.User
	t         *testing.T
	manager   *ssa.ResourceManager
	object    unstructured.Unstructured
	spec      kustomizev1.KustomizationSpec
	inventory gitops.Objects
}

func newController(t *testing.T, cluster *testcluster.Cluster) *controller {
	log.SetLogger(logr.Discard())
	c := &controller{User: gitops.NewUser(t, "git"), t: t}
	// The overlay's policy is kept, in the layout that init writes.
	c.Run("git init -q; npu-render init npu flux --flux-source flux-system --ci none; cp flux/policy.yaml npu")
	// Many users turn substitution on for all their Kustomizations.
	text := []byte(c.Read("npu/flux.yaml") + "  postBuild: {substitute: {cluster: test}}\n")
	var typed kustomizev1.Kustomization
	c.Must(yaml.UnmarshalStrict(text, &typed))
	c.Must(yaml.Unmarshal(text, &c.object))
	c.spec = typed.Spec

	kube, err := client.New(cluster.Config, client.Options{})
	c.Must(err)
	c.manager = ssa.NewResourceManager(kube, polling.NewStatusPoller(kube, kube.RESTMapper(), polling.Options{}),
		ssa.Owner{Field: "kustomize-controller", Group: group})
	return c
}

// build renders as the user does, and builds a copy of the result as Flux does.
func (c *controller) build() string {
	c.Run("npu-render render npu/policy.yaml -o npu/rendered; rm -rf artifact; mkdir artifact; cp -R npu artifact")
	root, err := filepath.EvalSymlinks(filepath.Join(c.Dir, "artifact"))
	c.Must(err)
	dir := filepath.Join(root, c.spec.Path)
	_, err = kustomize.NewGenerator(root, c.object).WriteFile(dir)
	c.Must(err)
	built, err := kustomize.SecureBuild(root, dir, false)
	c.Must(err)
	for _, resource := range built.Resources() {
		substituted, err := kustomize.SubstituteVariables(c.t.Context(), c.manager.Client(),
			c.object, resource, kustomize.SubstituteWithStrict(true))
		c.Must(err)
		if substituted != nil {
			_, err = built.Replace(substituted)
			c.Must(err)
		}
	}
	stream, err := built.AsYaml()
	c.Must(err)
	return string(stream)
}

// sync returns the objects that each action was taken on.
func (c *controller) sync() map[ssa.Action][]string {
	stream := c.build()
	current := c.Parse(stream)
	c.SameAsRender("npu/policy.yaml", current)
	objects, err := utils.ReadObjects(bytes.NewBufferString(stream))
	c.Must(err)
	c.Must(normalize.UnstructuredList(objects))
	c.manager.SetOwnerLabels(objects, c.object.GetName(), c.object.GetNamespace())

	options := ssa.DefaultApplyOptions()
	options.WaitInterval, options.WaitTimeout = 200*time.Millisecond, testtool.Patience
	changes, err := c.manager.ApplyAllStaged(c.t.Context(), objects, options)
	c.Must(err)
	applied := changes.ToObjMetadataSet()

	if c.spec.Prune {
		maps.DeleteFunc(c.inventory, func(id string, _ *unstructured.Unstructured) bool { return current[id] != nil })
		pruned, err := c.manager.DeleteAll(c.t.Context(), slices.Collect(maps.Values(c.inventory)), ssa.DeleteOptions{
			PropagationPolicy: metav1.DeletePropagationBackground,
			Inclusions:        c.manager.GetOwnerLabels(c.object.GetName(), c.object.GetNamespace()),
			Exclusions:        map[string]string{group + "/prune": kustomizev1.DisabledValue},
		})
		c.Must(err)
		changes.Append(pruned.Entries)
	}
	c.inventory = current
	if !c.spec.Wait {
		c.t.Fatal("the overlay checks no health")
	}
	c.Must(c.manager.WaitForSet(applied, ssa.WaitOptions{Interval: options.WaitInterval, Timeout: options.WaitTimeout}))

	actions := map[ssa.Action][]string{}
	for _, entry := range changes.Entries {
		actions[entry.Action] = append(actions[entry.Action], entry.Subject)
	}
	return actions
}

// live returns the cluster's copy of an object, or nil if it is gone or going.
func (c *controller) live(object *unstructured.Unstructured) *unstructured.Unstructured {
	found := object.DeepCopy()
	err := c.manager.Client().Get(c.t.Context(), client.ObjectKeyFromObject(object), found)
	if apierrors.IsNotFound(err) || found.GetDeletionTimestamp() != nil {
		return nil
	}
	c.Must(err)
	return found
}

const volcanoJob = `apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: training, namespace: default}
spec:
  tasks: [{name: worker, replicas: 1, template: {spec: {containers: [{name: train, image: train}]}}}]
`

func TestFluxInstallsTheStackLeavesItAloneAndPrunesItSafely(t *testing.T) {
	cluster := testcluster.New(t, testcluster.Options{Restricted: true})
	c := newController(t, cluster)
	_, err := cluster.AddNode(t.Context(), testcluster.Node{Name: "npu", Labels: map[string]string{node.LabelPool: node.DefaultPool}})
	c.Must(err)
	defer simulation.Start(cluster, simulation.Options{}).Stop()
	// Strict substitution fails on this unless the object opts out.
	c.Append("npu/policy.yaml", "    env: [{name: PROMPT, value: '${UNSET}'}]\n")
	c.Append("npu/policy.yaml", "  exporter: {dashboard: {enabled: true}}\n")

	if first := c.sync(); len(first) != 1 || len(first[ssa.CreatedAction]) != len(c.inventory) {
		t.Fatalf("the first sync did %v, want all %d objects created", first, len(c.inventory))
	}
	if second := c.sync(); len(second) != 1 || second[ssa.UnchangedAction] == nil {
		t.Fatalf("the second sync changed something: %v", second)
	}
	dashboard := c.live(c.inventory["ConfigMap/npu-exporter/npu-dashboard"])
	if text, _, _ := unstructured.NestedString(dashboard.Object, "data", "ascend-npus.json"); !strings.Contains(text, "${datasource}") {
		t.Error("Grafana's variables did not reach the cluster")
	}

	job, err := cluster.Apply(t.Context(), []byte(volcanoJob))
	c.Must(err)
	before := maps.Clone(c.inventory)
	// The Ascend operator and ClusterD would keep Volcano's CRDs in the output.
	c.Append("npu/policy.yaml", "  vcscheduler: {managed: false}\n  vccontroller: {managed: false}\n"+
		"  trainer: {managed: false}\n  clusterd: {managed: false}\n")
	third := c.sync()
	for _, want := range []string{"Deployment/volcano-system/volcano-scheduler", "Deployment/volcano-system/volcano-controllers"} {
		if !slices.Contains(third[ssa.DeletedAction], want) {
			t.Errorf("%s is not among the pruned: %v", want, third[ssa.DeletedAction])
		}
	}
	if !slices.Contains(third[ssa.SkippedAction], "CustomResourceDefinition/jobs.batch.volcano.sh") {
		t.Errorf("Flux did not have to spare the Job's CRD; it spared %v", third[ssa.SkippedAction])
	}
	for id, object := range before {
		stays := c.inventory[id] != nil || strings.HasPrefix(id, "CustomResourceDefinition/") || strings.HasPrefix(id, "Namespace/")
		if exists := c.live(object) != nil; exists != stays {
			t.Errorf("%s: exists is %v, want %v", id, exists, stays)
		}
	}
	if survivor := c.live(job[0]); survivor == nil || survivor.GetUID() != job[0].GetUID() {
		t.Error("the Volcano Job did not survive")
	}
}
