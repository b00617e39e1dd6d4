package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/npu-render/npu-render/cmd/internal/poddefaults"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// patchToMatch writes as patches whatever still tells our own objects from the rendered ones, and notes what it cannot.
func (e *exporter) patchToMatch() {
	var edits []edit
	for _, rendered := range e.now.objects {
		id := kinds.IDOf(rendered)
		live := e.Objects[id]
		if live == nil || !stack.Generated(live) {
			edits = append(edits, edit{id.String(), func(d *draft) { d.patch(id) }})
			continue
		}
		operations := operationsBetween(rendered, live)
		patch := edit{id.String(), func(d *draft) { d.patch(id, operations...) }}
		switch kind, _ := kinds.Find(id.GroupKind()); {
		case len(operations) == 0:
		case id.GroupKind() == kinds.ConfigMap && stack.ComponentOf(live) == node.Agent && changesData(operations):
			e.refused[id.String()] = "a patch of the agent's configuration would hide every later change to the pools"
		case kind.Shared:
			// Others label these too. The hash shows whether the labels came from the policy.
			e.try(func(r *rendering) bool { return sameHash(r.object(id), live) }, patch)
		default:
			edits = append(edits, patch)
		}
	}
	e.keep(edits...)
	e.noteUnmatched()
}

func changesData(operations []operation) bool {
	return slices.ContainsFunc(operations, func(step operation) bool { return strings.HasPrefix(step.Path, "/data") })
}

func (r *rendering) object(id kinds.ID) *kube.Object {
	if i := slices.IndexFunc(r.objects, func(o *kube.Object) bool { return kinds.IDOf(o) == id }); i >= 0 {
		return r.objects[i]
	}
	return nil
}

func sameHash(a, b *kube.Object) bool {
	return a.GetAnnotations()[node.AnnotationHash] == b.GetAnnotations()[node.AnnotationHash]
}

func (e *exporter) noteUnmatched() {
	var differing, spare []string
	for _, id := range e.sortedIDs() {
		live, rendered := e.Objects[id], e.now.object(id)
		switch kind, _ := kinds.Find(id.GroupKind()); {
		case !stack.Generated(live):
		case rendered == nil && !kind.NeverPruned:
			spare = append(spare, id.String())
		case rendered == nil:
		case kind.Shared && !sameHash(rendered, live):
			differing = append(differing, id.String())
		case !kind.Shared && len(operationsBetween(rendered, live)) > 0:
			text := fmt.Sprintf("%s, at %s", id, operationsBetween(rendered, live)[0].Path)
			differing = append(differing, e.withReason(text, id.String()))
		}
	}
	e.notes.AddList("The policy renders these differently from how they run:", differing)
	e.notes.AddList("The policy does not render these. An earlier policy may have left them, and a sync that prunes deletes them:", spare)
}

// operationsBetween returns the patch that makes rendered the same as live, but for what the API server and other tools add.
func operationsBetween(rendered, live *kube.Object) []operation {
	kind, _ := kinds.Find(kinds.IDOf(rendered).GroupKind())
	sameFields := !kind.HasPods() && stack.Differs(rendered, live) == ""
	unedited := kind.Shared || sameFields
	if sameHash(rendered, live) && unedited {
		return nil
	}
	from, to := bareFields(rendered, rendered, kind), bareFields(live, rendered, kind)
	if sameHash(rendered, live) {
		// What was applied is what is rendered, so any further label is someone else's.
		to["metadata"] = from["metadata"]
	}
	return difference("", from, to)
}

// bareFields returns an object's fields without those that no policy sets.
func bareFields(object, rendered *kube.Object, kind kinds.Kind) map[string]any {
	bare := object.DeepCopy()
	if kind.New != nil {
		typed := kind.New()
		// The renderer or the API server has checked that it fits its type.
		_ = kube.Convert(bare, typed)
		if w, hasPods := kinds.WorkloadOf(typed); hasPods {
			poddefaults.Strip(&w.Template.Spec)
			stripPullPolicies(&w.Template.Spec, rendered)
			maps.DeleteFunc(w.Template.Annotations, isBookkeeping)
		}
		bare.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	if kind.Shared {
		bare.Object = map[string]any{}
	}
	for _, field := range []string{"apiVersion", "kind", "metadata", "status", "secrets"} {
		unstructured.RemoveNestedField(bare.Object, field)
	}
	dropServerDefaults(bare.Object["spec"])
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	maps.DeleteFunc(labels, isBookkeeping)
	maps.DeleteFunc(annotations, isBookkeeping)
	bare.SetLabels(labels)
	bare.SetAnnotations(annotations)
	return bare.Object
}

// stripPullPolicies empties the default one of each container that a patch will add. The rendered containers all state theirs.
func stripPullPolicies(pod *corev1.PodSpec, rendered *kube.Object) {
	workloads, _ := stack.DecodeWorkloads(rendered) // It has been decoded before.
	side := settings.NewSide(workloads[0])
	for _, c := range kinds.Containers(pod) {
		stated := side.Container(c.Name) != nil && side.Container(c.Name).ImagePullPolicy != ""
		if !stated && c.ImagePullPolicy == poddefaults.PullPolicy(&corev1.Container{Image: c.Image}) {
			c.ImagePullPolicy = ""
		}
	}
}

func isBookkeeping(key, _ string) bool { return settings.IsBookkeeping(key) }

// serverDefaults gives, by the name of a field outside a pod template, the JSON values that the API server fills in.
var serverDefaults = map[string][]string{
	"revisionHistoryLimit": {"10"}, "progressDeadlineSeconds": {"600"}, "maxSurge": {"0"}, "rollingUpdate": {"{}"},
	"type": {`"ClusterIP"`}, "protocol": {`"TCP"`}, "sessionAffinity": {`"None"`}, "ipFamilyPolicy": {`"SingleStack"`},
	"internalTrafficPolicy": {`"Cluster"`}, "externalTrafficPolicy": {`"Cluster"`}, "allocateLoadBalancerNodePorts": {"true"},
	"matchPolicy": {`"Equivalent"`}, "namespaceSelector": {"{}"}, "objectSelector": {"{}"}, "scope": {`"*"`}, "failurePolicy": {`"Fail"`},
}

// allocated names the fields of a Service that the API server picks a value for.
var allocated = []string{"clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort"}

// The objects are of any kind, so this walks decoded JSON.
func dropServerDefaults(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, item := range tree {
			dropServerDefaults(item)
		}
	case map[string]any:
		for key, value := range tree {
			if key == "template" || key == "ingress" || key == "egress" {
				continue
			}
			dropServerDefaults(value)
			text, _ := json.Marshal(value)
			isPicked := slices.Contains(allocated, key) && value != "None"
			if isPicked || slices.Contains(serverDefaults[key], string(text)) {
				delete(tree, key)
			}
		}
	}
}
