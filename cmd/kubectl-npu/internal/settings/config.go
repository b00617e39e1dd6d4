package settings

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// compareConfig takes the differences of the workloads as others.
func compareConfig(live map[kinds.ID]*kube.Object, rendered []*kube.Object, others []Difference) []Difference {
	var all []Difference
	for _, now := range rendered {
		id, component := kinds.IDOf(now), stack.ComponentOf(now)
		was := predecessorOf(now, live)
		if was == nil || id.GroupKind() != kinds.ConfigMap || component == node.Agent {
			continue
		}
		// The plugin is named after the image that holds it.
		newImage := slices.ContainsFunc(others, func(d Difference) bool { return d.Component == component && d.Kind == Image })
		for _, d := range compareData(ConfigData(was), ConfigData(now)) {
			d.Component, d.Pool, d.From, d.To = component, now.GetLabels()[node.LabelPool], kinds.IDOf(was), id
			if d.Kind != PluginName || !newImage {
				all = append(all, d)
			}
		}
	}
	return all
}

// predecessorOf returns the live form of a rendered object, or nil. An earlier stack has one ConfigMap where each pool now gets a copy.
func predecessorOf(rendered *kube.Object, live map[kinds.ID]*kube.Object) *kube.Object {
	id := kinds.IDOf(rendered)
	if own := live[id]; own != nil {
		return own
	}
	id.Name = strings.TrimSuffix(id.Name, "-"+rendered.GetLabels()[node.LabelPool])
	if shared := live[id]; shared != nil && !stack.Generated(shared) {
		return shared
	}
	return nil
}

// ConfigData returns a ConfigMap's text.
func ConfigData(configMap *kube.Object) map[string]string {
	data, _, _ := unstructured.NestedStringMap(configMap.Object, "data") // Absent is empty.
	return data
}

func compareData(live, rendered map[string]string) []Difference {
	var differences []Difference
	for _, d := range hidden(lost(ConfigKey, fromMap(live), fromMap(rendered))) {
		was, errWas := ReadScheduler(live[d.Name])
		now, errNow := ReadScheduler(rendered[d.Name])
		switch {
		case d.Name == ascend.SchedulerConfigKey && errWas == nil && errNow == nil:
			differences = append(differences, compareScheduler(was, now)...)
		case !sameDocument(live[d.Name], rendered[d.Name]):
			differences = append(differences, d)
		}
	}
	return differences
}

// sameDocument says whether two files are the same mapping in YAML or JSON, however they are laid out.
func sameDocument(a, b string) bool {
	first, errA := yaml.YAMLToJSON([]byte(a))
	second, errB := yaml.YAMLToJSON([]byte(b))
	return errA == nil && errB == nil && first[0] == '{' && string(first) == string(second)
}
