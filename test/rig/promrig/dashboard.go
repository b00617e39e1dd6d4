package promrig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Dashboard is the part of Grafana's model that asks Prometheus.
type Dashboard struct {
	Panels []struct {
		Title   string
		Targets []struct{ Expr, LegendFormat string }
	}
	Templating struct {
		List []struct{ Name, Type, Query, AllValue string }
	}
}

// ReadDashboard finds the one dashboard in the cluster, as Grafana's sidecar would.
func ReadDashboard(t testing.TB, cluster *testcluster.Cluster) Dashboard {
	t.Helper()
	forSidecar := metav1.ListOptions{LabelSelector: catalog.DashboardLabel + "=" + catalog.DashboardLabelValue}
	found, err := cluster.Client.CoreV1().ConfigMaps("").List(t.Context(), forSidecar)
	testtool.Must(t, err)
	if len(found.Items) != 1 || found.Items[0].Name != catalog.DashboardName {
		t.Fatalf("%d ConfigMaps have the sidecar's label, want only %s", len(found.Items), catalog.DashboardName)
	}
	var dashboard Dashboard
	testtool.Must(t, json.Unmarshal([]byte(found.Items[0].Data["ascend-npus.json"]), &dashboard))
	return dashboard
}

// Choice holds the viewer's choice for some variables. The others are set to All.
type Choice map[string]string

// View holds what each panel shows, and each variable offers, by its title or by "$name".
// A panel's series are sorted and joined by "; ", each as "legend=value".
type View map[string]string

var (
	labelValues = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	inLegend    = regexp.MustCompile(`\{\{(\w+)\}\}`)
)

// Show asks every query of the dashboard. silent names those that returned nothing.
func (p *Prometheus) Show(ctx context.Context, dashboard Dashboard, choice Choice) (view View, silent []string, err error) {
	pairs := []string{"$__rate_interval", "4m"}
	for _, variable := range dashboard.Templating.List {
		pairs = append(pairs, "$"+variable.Name, cmp.Or(choice[variable.Name], variable.AllValue))
	}
	variables := strings.NewReplacer(pairs...)
	shown := map[string][]string{}
	show := func(title, query string, describe func(Sample) string) {
		samples, failure := p.Query(ctx, variables.Replace(query))
		err = errors.Join(err, failure)
		if len(samples) == 0 {
			silent = append(silent, title)
		}
		for _, sample := range samples {
			shown[title] = append(shown[title], describe(sample))
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "datasource" {
			continue
		}
		parts := labelValues.FindStringSubmatch(variable.Query)
		if parts == nil {
			return nil, nil, fmt.Errorf("the variable %s has the query %q, want label_values", variable.Name, variable.Query)
		}
		series, label := parts[1], parts[2]
		show("$"+variable.Name, fmt.Sprintf("group by (%s) (%s)", label, series), func(s Sample) string { return s.Labels[label] })
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			show(panel.Title, target.Expr, func(s Sample) string { return fmt.Sprintf("%s=%.6g", s.name(target.LegendFormat), s.Value) })
		}
	}
	view = View{}
	for title, series := range shown {
		view[title] = strings.Join(slices.Sorted(slices.Values(series)), "; ")
	}
	return view, silent, err
}

// name fills in a legend. Without one, as in a table, it gives the labels' values in the order of their names.
func (s Sample) name(legend string) string {
	if legend != "" {
		return inLegend.ReplaceAllStringFunc(legend, func(field string) string { return s.Labels[strings.Trim(field, "{}")] })
	}
	var values []string
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		values = append(values, s.Labels[key])
	}
	return strings.Join(values, " ")
}

// Await waits until each of want's panels shows just that.
func (p *Prometheus) Await(t testing.TB, dashboard Dashboard, choice Choice, want View) {
	t.Helper()
	testtool.Eventually(t, func() error {
		view, _, err := p.Show(t.Context(), dashboard, choice)
		for _, title := range slices.Sorted(maps.Keys(want)) {
			if view[title] != want[title] {
				err = errors.Join(err, fmt.Errorf("%q shows %q, want %q", title, view[title], want[title]))
			}
		}
		return err
	})
}
