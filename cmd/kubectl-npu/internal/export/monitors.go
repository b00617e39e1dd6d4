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
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// monitorEdits switches on each object that its section has a switch for, such as exporter.serviceMonitor.
func (e *exporter) monitorEdits() []edit {
	var edits []edit
	for _, id := range e.sortedIDs() {
		object := e.Objects[id]
		component, name := stack.ComponentOf(object), switchName(id)
		if component == "" || !isSwitch(string(component)+"."+name) {
			continue
		}
		on := policy.Switch{Enabled: new(true), Labels: object.GetLabels(), Interval: intervalOf(object)}
		maps.DeleteFunc(on.Labels, func(key, value string) bool {
			if key == catalog.DashboardLabel {
				return value == catalog.DashboardLabelValue
			}
			return settings.IsBookkeeping(key) || key == node.LabelComponent || strings.HasPrefix(key, "app.kubernetes.io/")
		})
		edits = append(edits, edit{id.String(), func(d *draft) { *fieldOf[policy.Switch](scope{draft: d}, component, name) = on }})
	}
	return edits
}

// switchName is the field that would switch an object on. But for the dashboard, it is named like the object's kind.
func switchName(id kinds.ID) string {
	if id.GroupKind() == kinds.ConfigMap && id.Name == catalog.DashboardName {
		return "dashboard"
	}
	return id.Kind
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
