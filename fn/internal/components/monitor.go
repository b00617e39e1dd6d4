package components

import (
	"encoding/json"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
)

// includeMonitor renders a base that holds one of the Prometheus operator's objects, if it is switched on, and returns that or nil.
func includeMonitor(draft *build.Draft, base string, settings policy.Switch) *object.Opaque {
	if !settings.On() {
		return nil
	}
	monitor := object.Find[*object.Opaque](draft.Include(base))
	monitor.Labels = object.Merge(monitor.Labels, settings.Labels)
	if settings.Interval != "" {
		setInEntries(monitor, "interval", settings.Interval)
	}
	return monitor
}

// setInEntries sets a field in each entry of the one list that each kind has. The base and the text cannot fail as JSON.
func setInEntries(monitor *object.Opaque, key, value string) {
	var spec map[string]json.RawMessage
	_ = json.Unmarshal(monitor.Spec, &spec)
	for _, list := range []string{"endpoints", "podMetricsEndpoints", "groups"} {
		var entries []map[string]json.RawMessage
		if json.Unmarshal(spec[list], &entries) != nil {
			continue
		}
		for _, entry := range entries {
			entry[key], _ = json.Marshal(value)
		}
		spec[list], _ = json.Marshal(entries)
	}
	monitor.Spec, _ = json.Marshal(spec)
}
