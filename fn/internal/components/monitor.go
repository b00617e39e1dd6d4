package components

import (
	"encoding/json"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
)

// includeMonitor renders a base that holds one of the Prometheus operator's objects, if it is switched on.
func includeMonitor(draft *build.Draft, base string, settings policy.Switch) {
	if !settings.On() {
		return
	}
	monitor := object.Find[*object.Opaque](draft.Include(base))
	monitor.Labels = object.Merge(monitor.Labels, settings.Labels)
	if settings.Interval == "" {
		return
	}
	// Each kind has one list whose entries take an interval. The base and the text cannot fail as JSON.
	var spec map[string]json.RawMessage
	_ = json.Unmarshal(monitor.Spec, &spec)
	for _, list := range []string{"endpoints", "podMetricsEndpoints", "groups"} {
		var entries []map[string]json.RawMessage
		if json.Unmarshal(spec[list], &entries) != nil {
			continue
		}
		for _, entry := range entries {
			entry["interval"], _ = json.Marshal(settings.Interval)
		}
		spec[list], _ = json.Marshal(entries)
	}
	monitor.Spec, _ = json.Marshal(spec)
}
