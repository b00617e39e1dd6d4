// Package promrig runs a real Prometheus on the monitors and rules that a cluster holds, and asks it the dashboard's queries.
//
// It plays the Prometheus operator, and Prometheus's discovery of pods, which Debian's build lacks.
package promrig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Page returns what a pod serves on a named port.
type Page func(ctx context.Context, pod *corev1.Pod, port, path string) (string, error)

func (page Page) handler(pod selectedPod, path string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, err := page(r.Context(), pod.Pod, pod.port, path)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		fmt.Fprint(w, text)
	}
}

// Prometheus is a running server.
type Prometheus struct {
	address string
	process *testtool.Process
}

type config struct {
	Global struct {
		ScrapeInterval     string `json:"scrape_interval"`
		EvaluationInterval string `json:"evaluation_interval"`
	} `json:"global"`
	RuleFiles     []string       `json:"rule_files"`
	ScrapeConfigs []scrapeConfig `json:"scrape_configs"`
}

// Start scrapes the pods that the cluster's monitors select now, until the test ends.
func Start(t testing.TB, cluster *testcluster.Cluster, page Page) *Prometheus {
	t.Helper()
	program, dir := testtool.Require(t, "prometheus"), t.TempDir()
	routes := http.NewServeMux()
	gateway := httptest.NewServer(routes)
	t.Cleanup(gateway.Close)

	var settings config
	settings.Global.ScrapeInterval, settings.Global.EvaluationInterval = "1s", "1s"
	for _, m := range list[monitor](t, cluster, "servicemonitors", "podmonitors") {
		for i, e := range m.endpoints() {
			pods := m.pods(t, cluster, e)
			job := m.scrapeConfig(i, e, pods, gateway.Listener.Addr().String())
			settings.ScrapeConfigs = append(settings.ScrapeConfigs, job)
			for _, pod := range pods {
				routes.Handle(pod.route(), page.handler(pod, e.Path))
			}
		}
	}
	for _, rule := range list[prometheusRule](t, cluster, "prometheusrules") {
		settings.RuleFiles = append(settings.RuleFiles, WriteJSON(t, filepath.Join(dir, rule.Name+".rules"), rule.Spec))
	}

	p := &Prometheus{address: FreeAddress(t)}
	command := exec.Command(program, "--config.file="+WriteJSON(t, filepath.Join(dir, "config"), settings),
		"--storage.tsdb.path="+filepath.Join(dir, "data"), "--web.listen-address="+p.address)
	var err error
	p.process, err = testtool.StartProcess(command, filepath.Join(dir, "log"))
	testtool.Must(t, err)
	t.Cleanup(p.process.Kill)
	return p
}

// WriteJSON writes a file for Prometheus, which reads JSON as YAML, and returns its name.
func WriteJSON[T any](t testing.TB, file string, content T) string {
	t.Helper()
	text, err := json.Marshal(content)
	testtool.Must(t, err)
	testtool.Must(t, os.WriteFile(file, text, 0o600))
	return file
}

// FreeAddress returns a port for a server. It is not on 127.0.0.1, where an outgoing connection could take it first.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	testtool.Must(t, err)
	testtool.Must(t, listener.Close())
	return listener.Addr().String()
}

// Sample is one series of an answer.
type Sample struct {
	Labels map[string]string
	Value  float64
}

// Query evaluates an expression now.
func (p *Prometheus) Query(ctx context.Context, expression string) ([]Sample, error) {
	var data struct {
		Result []struct {
			Metric map[string]string
			Value  [2]json.RawMessage
		}
	}
	if err := ask(ctx, p, "query?query="+url.QueryEscape(expression), &data); err != nil {
		return nil, fmt.Errorf("%s: %w", expression, err)
	}
	var samples []Sample
	for _, series := range data.Result {
		text, _ := strconv.Unquote(string(series.Value[1])) // Anything but a string then fails as a number.
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", expression, err)
		}
		samples = append(samples, Sample{series.Metric, value})
	}
	return samples, nil
}

func ask[T any](ctx context.Context, p *Prometheus, question string, data *T) error {
	page, err := testtool.Get(ctx, http.DefaultClient, "http://"+p.address+"/api/v1/"+question)
	if err != nil {
		return errors.Join(err, p.process.Exited())
	}
	return json.Unmarshal([]byte(page), &struct{ Data *T }{data})
}
