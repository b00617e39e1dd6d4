package components

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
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

func includeDashboard(draft *build.Draft, settings policy.Switch) {
	if settings.On() {
		dashboard := object.Find[*corev1.ConfigMap](draft.Include("exporter-dashboard"))
		dashboard.Labels = object.Merge(dashboard.Labels, settings.Labels)
	}
}

// checkScraped warns of the exporter's rules or dashboard without the monitors that feed them.
func checkScraped(stack build.View, found *finding.Collector) {
	settings, at := stack.Spec.Exporter, field.NewPath("spec", "exporter")
	const ownScrape = ", or silence this warning if your own scrape adds the labels that the monitoring reference lists."
	lacks := func(user, monitor, consequence string) {
		found.Put(finding.New(finding.MissingDependency, at.Child(user, "enabled"), "%s is not rendered, so %s", monitor, consequence).
			WithFix("Enable %s"+ownScrape, monitor))
	}
	if settings.PrometheusRule.On() && !settings.ServiceMonitor.On() {
		lacks("prometheusRule", "exporter.serviceMonitor", "the alerts have no metrics that name a node")
	}
	if !settings.Dashboard.On() {
		return
	}
	if !settings.ServiceMonitor.On() {
		lacks("dashboard", "exporter.serviceMonitor", "the dashboard shows no cards")
	}
	if !stack.Has(catalog.Agent) || !stack.Spec.Agent.PodMonitor.On() {
		lacks("dashboard", "agent.podMonitor", "the dashboard shows no readiness and no driver versions")
	}
}
