package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// process is a running agent.
type process struct {
	*testtool.Process
	tb  testing.TB
	cmd *exec.Cmd
	log string
}

func (m *machine) identity() testcluster.Identity {
	m.tb.Helper()
	identity, err := m.cluster.AsPod(m.tb.Context(), m.pod(node.Agent, nil))
	must(m.tb, err)
	return identity
}

// start runs the agent with its pod's arguments and token, but with no settling time. Later flags win.
func (m *machine) start(flags ...string) *process {
	m.tb.Helper()
	return m.prepare(flags...)()
}

// prepare is the part of start that needs the API server.
func (m *machine) prepare(flags ...string) (start func() *process) {
	m.tb.Helper()
	args := simulation.NewSandbox(m.cluster, m.host, m.pod(node.Agent, nil)).MainContainer().Argv[1:]
	args = append(args, "--config", m.host.Path("config.yaml"), "--host-root", m.host.Root,
		"--listen=127.0.0.1:0", "--settle=0s", "--kubeconfig", m.identity().Kubeconfig)
	command := exec.Command(testtool.RaceProgram(m.tb, "npu-agent"), append(args, flags...)...)
	p := &process{tb: m.tb, cmd: command, log: filepath.Join(m.tb.TempDir(), "log")}
	return func() *process {
		m.tb.Helper()
		var err error
		p.Process, err = testtool.StartProcess(p.cmd, p.log)
		must(m.tb, err)
		m.tb.Cleanup(func() {
			p.Kill()
			if strings.Contains(p.output(), "WARNING: DATA RACE") {
				m.tb.Error("the agent has a data race")
			}
			if m.tb.Failed() {
				m.tb.Logf("the agent of %s:\n%s", m.name, p.output())
			}
		})
		return p
	}
}

func (p *process) output() string {
	p.tb.Helper()
	data, err := os.ReadFile(p.log)
	must(p.tb, err)
	return string(data)
}

// logged waits for a match in the log, and returns its last group.
func (p *process) logged(pattern string) string {
	p.tb.Helper()
	var match []string
	testtool.Eventually(p.tb, func() error {
		must(p.tb, p.Exited())
		if match = regexp.MustCompile(pattern).FindStringSubmatch(p.output()); match == nil {
			return fmt.Errorf("the log has no %s", pattern)
		}
		return nil
	})
	return match[len(match)-1]
}

func (p *process) fetch(path string) (status int, body string) {
	p.tb.Helper()
	reply, err := http.Get("http://" + p.logged(`"listen":"([^"]+)"`) + path)
	must(p.tb, err)
	defer func() { _ = reply.Body.Close() }()
	data, err := io.ReadAll(reply.Body)
	must(p.tb, err)
	return reply.StatusCode, string(data)
}

// metric sums the series that start with prefix.
func (p *process) metric(prefix string) (sum float64) {
	p.tb.Helper()
	_, text := p.fetch("/metrics")
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			must(p.tb, err)
			sum += value
		}
	}
	return sum
}

func (p *process) awaitMetric(prefix string, want float64) {
	p.tb.Helper()
	testtool.Eventually(p.tb, func() error {
		if got := p.metric(prefix); got != want {
			return fmt.Errorf("%s is %v, want %v", prefix, got, want)
		}
		return nil
	})
}

// rest waits until the agent has been once round its loop since the call, so that
// a test can say what did not happen. It breaks and mends the configuration, which
// each round reads first.
func (m *machine) rest(p *process) {
	m.tb.Helper()
	testtool.Eventually(m.tb, func() error {
		if status, body := p.fetch("/readyz"); status != http.StatusOK {
			return fmt.Errorf("/readyz: %s", body)
		}
		return nil
	})
	good, err := os.ReadFile(m.host.Path("config.yaml"))
	must(m.tb, err)
	m.host.File("config.yaml", "gate: [")
	p.awaitMetric("npu_agent_config_valid", 0)
	m.host.File("config.yaml", string(good))
	p.awaitMetric("npu_agent_config_valid", 1)
}

// intercept puts a proxy between the agent and the API server, and returns the flag
// that makes the agent use it. onWrite is given each write, and the server.
func (m *machine) intercept(onWrite func(http.ResponseWriter, *http.Request, http.Handler)) (flag string) {
	m.tb.Helper()
	config := m.identity().Config
	target, err := url.Parse(config.Host)
	must(m.tb, err)
	server := httputil.NewSingleHostReverseProxy(target)
	server.FlushInterval = -1
	server.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server.Transport, err = rest.TransportFor(config)
	must(m.tb, err)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			server.ServeHTTP(w, r)
			return
		}
		onWrite(w, r, server)
	}))
	m.tb.Cleanup(proxy.Close)
	m.host.File("kubeconfig", fmt.Sprintf(
		"{clusters: [{name: c, cluster: {server: %q}}], contexts: [{name: c, context: {cluster: c}}], current-context: c}", proxy.URL))
	return "--kubeconfig=" + m.host.Path("kubeconfig")
}
