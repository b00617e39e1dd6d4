// Package metrics holds the agent's Prometheus metrics.
package metrics

import (
	"net/http"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
)

// Metrics is one agent's registry.
type Metrics struct {
	Initializations prometheus.Counter
	TimeToReady     prometheus.Histogram
	ConfigValid     prometheus.Gauge

	requests, failures *prometheus.CounterVec
	verdict            atomic.Pointer[readiness.Verdict]
	pool               atomic.Pointer[string]
	registry           *prometheus.Registry
}

// The metrics that are read off the verdict. A node without NPUs has none of them.
var (
	reasonDesc = prometheus.NewDesc("npu_agent_readiness",
		"1 for the current reason of the NPUReady condition, 0 for the others.", []string{"reason"}, nil)
	expectedDesc = prometheus.NewDesc("npu_agent_devices_expected", "Devices that the node should have.", nil, nil)
	presentDesc  = prometheus.NewDesc("npu_agent_devices_present", "Devices that the device plugin offers.", nil, nil)
	healthyDesc  = prometheus.NewDesc("npu_agent_devices_healthy", "Offered devices that work.", nil, nil)
	driverDesc   = prometheus.NewDesc("npu_agent_driver_info",
		"Always 1. The labels hold the installed and the desired driver version.", []string{"installed", "desired"}, nil)
	poolDesc = prometheus.NewDesc("npu_agent_pool_info", "Always 1. The label holds the node's pool.", []string{"pool"}, nil)
)

// New registers the metrics.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	m := &Metrics{
		registry: registry,
		Initializations: with.NewCounter(prometheus.CounterOpts{
			Name: "npu_agent_initializations_total", Help: "Times that this process marked its node initialized.",
		}),
		TimeToReady: with.NewHistogram(prometheus.HistogramOpts{
			Name: "npu_agent_time_to_ready_seconds", Help: "How long NPUReady was false before it turned true.",
			Buckets: []float64{5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600},
		}),
		ConfigValid: with.NewGauge(prometheus.GaugeOpts{
			Name: "npu_agent_config_valid", Help: "0 while the configuration file is bad and the last good one is in use.",
		}),
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "npu_agent_api_requests_total", Help: "Requests to the API server.",
		}, []string{"operation"}),
		failures: with.NewCounterVec(prometheus.CounterOpts{
			Name: "npu_agent_api_errors_total", Help: "Requests to the API server that failed, other than by a conflict.",
		}, []string{"operation"}),
	}
	registry.MustRegister(verdictCollector{m}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Handler serves the metrics. They are too few to be worth a compressor's memory.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 4})
}

// Request counts one request to the API server.
func (m *Metrics) Request(operation string, failed bool) {
	m.requests.WithLabelValues(operation).Inc()
	// The series starts at zero, so that rate() sees the first failure.
	failures := m.failures.WithLabelValues(operation)
	if failed {
		failures.Inc()
	}
}

// SetVerdict publishes the latest verdict, or none.
func (m *Metrics) SetVerdict(verdict *readiness.Verdict) { m.verdict.Store(verdict) }

// SetPool publishes the pool that the node is in, which may be none.
func (m *Metrics) SetPool(name string) { m.pool.Store(&name) }

type verdictCollector struct{ *Metrics }

func (verdictCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{reasonDesc, expectedDesc, presentDesc, healthyDesc, driverDesc, poolDesc} {
		out <- desc
	}
}

func (c verdictCollector) Collect(out chan<- prometheus.Metric) {
	verdict := c.verdict.Load()
	if verdict == nil {
		return
	}
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	for _, reason := range readiness.Reasons() {
		value := 0
		if reason == verdict.Reason {
			value = 1
		}
		gauge(reasonDesc, value, string(reason))
	}
	gauge(expectedDesc, verdict.Report.Expected)
	gauge(presentDesc, verdict.Report.Present)
	gauge(healthyDesc, verdict.Report.Healthy)
	gauge(driverDesc, 1, verdict.Report.DriverInstalled, verdict.Report.DriverDesired)
	if pool := c.pool.Load(); pool != nil {
		gauge(poolDesc, 1, *pool)
	}
}
