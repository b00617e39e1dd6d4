package catalog

// The exporter's ConfigMap that holds the Grafana dashboard, and the label by which Grafana's sidecar finds it.
const (
	DashboardName       = "npu-dashboard"
	DashboardLabel      = "grafana_dashboard"
	DashboardLabelValue = "1"
)
