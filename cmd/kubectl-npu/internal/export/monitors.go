package export

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// monitorEdits switches on each object that its section has a switch for, named like its kind: exporter.serviceMonitor.
func (e *exporter) monitorEdits() []edit {
	var edits []edit
	for _, id := range e.sortedIDs() {
		object := e.Objects[id]
		component := stack.ComponentOf(object)
		if component == "" || !isSwitch(string(component)+"."+id.Kind) {
			continue
		}
		on := policy.Switch{Enabled: new(true), Labels: object.GetLabels(), Interval: intervalOf(object)}
		maps.DeleteFunc(on.Labels, func(key, _ string) bool {
			return settings.IsBookkeeping(key) || key == node.LabelComponent || strings.HasPrefix(key, "app.kubernetes.io/")
		})
		edits = append(edits, edit{id.String(), func(d *draft) { *fieldOf[policy.Switch](scope{draft: d}, component, id.Kind) = on }})
	}
	return edits
}

// isSwitch tells a switch from another field that is named like a kind, such as dra.webhook.certificate.
func isSwitch(path string) bool {
	field := scope{draft: &draft{}}.field(path)
	return field.IsValid() && field.Type() == reflect.TypeFor[policy.Switch]()
}

func (e *exporter) sortedIDs() []kinds.ID {
	return slices.SortedFunc(maps.Keys(e.Objects), func(a, b kinds.ID) int { return strings.Compare(a.String(), b.String()) })
}

// intervalOf reads the first entry of the one list that each of the Prometheus operator's kinds has.
func intervalOf(monitor *kube.Object) string {
	for _, list := range []string{"endpoints", "podMetricsEndpoints", "groups"} {
		if entries, _, _ := unstructured.NestedSlice(monitor.Object, "spec", list); len(entries) > 0 {
			first, _ := entries[0].(map[string]any)
			interval, _ := first["interval"].(string)
			return interval
		}
	}
	return ""
}
