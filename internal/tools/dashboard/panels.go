package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// Widths, on Grafana's grid of 24 columns.
const (
	sixth = 4
	third = 8
	half  = 12
)

var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// number shows one count, as it is now.
func number(title, description, query string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Datasource(source).Span(sixth).Height(4).
		Unit(units.Number).Decimals(0).GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(query).Instant())
}

// warning is a number that turns red unless it is 0.
func warning(title, description, query string) *stat.PanelBuilder {
	steps := []dashboard.Threshold{{Color: "green"}, {Value: new(1.0), Color: "red"}}
	return number(title, description, query).ColorMode(common.BigValueColorModeValue).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps))
}

// line is one query of a graph.
type line struct{ legend, query string }

func graph(title, description, unit string, lines ...line) *timeseries.PanelBuilder {
	legend := common.NewVizLegendOptionsBuilder().ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)
	panel := timeseries.NewPanelBuilder().Title(title).Description(description).Datasource(source).Span(third).Height(8).
		Unit(unit).Min(0).Legend(legend).
		Tooltip(common.NewVizTooltipOptionsBuilder().Mode(common.TooltipDisplayModeSingle).Sort(common.SortOrderNone))
	for i, l := range lines {
		panel.WithTarget(prometheus.NewDataqueryBuilder().RefId(string(rune('A' + i))).Expr(l.query).LegendFormat(l.legend).Range())
	}
	return panel
}

// columns holds the options of Grafana's transformation "organize".
type columns struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Rename  map[string]string `json:"renameByName"`
}

// list shows a row for each series, as it is now. Without a name for the value, only the labels are shown.
func list(title, description, valueName, query string) *table.PanelBuilder {
	shown := columns{Exclude: map[string]bool{"Time": true, "Value": valueName == ""}, Rename: map[string]string{"Value": valueName}}
	return table.NewPanelBuilder().Title(title).Description(description).Datasource(source).Span(third).Height(8).Filterable(true).
		WithTarget(prometheus.NewDataqueryBuilder().RefId("A").Expr(query).Instant().Format(prometheus.PromQueryFormatTable)).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: shown})
}

// variable lets the viewer choose among the values of a label.
func variable(label, title, series string) *dashboard.QueryVariableBuilder {
	query := "label_values(" + series + ", " + label + ")"
	all := dashboard.VariableOption{
		Text: dashboard.StringOrArrayOfString{String: new("All")}, Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	}
	return dashboard.NewQueryVariableBuilder(label).Label(title).Datasource(source).Query(dashboard.StringOrMap{String: &query}).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).Sort(dashboard.VariableSortAlphabeticalAsc).
		Multi(true).IncludeAll(true).AllValue(".*").Current(all)
}
