// Package vendorrig runs MindCluster's and Volcano's real programs from our rendered
// manifests, beside the real npu-agent and npu-setup, on a real control plane.
//
// Each server is a test node with its own containerd. runc runs each container in the files of
// its image, with what its pod gives it. The kubelet is package simulation, with the sockets
// that a device plugin needs added here. The cards are the C library in the directory driver.
package vendorrig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata, userGroups: ["system:serviceaccounts"]}]
`

// Stack is a control plane with servers. Nothing is applied to it yet.
type Stack struct {
	*testcluster.Cluster
	Programs Programs
	Kubelets *simulation.Simulation
	// Servers holds the servers by name.
	Servers map[string]*Server

	mutex    sync.Mutex
	refusals []string
}

// Start starts a stack that ends with the test.
func Start(t testing.TB, programs Programs, hardware ...Hardware) *Stack {
	t.Helper()
	return start(t, programs, nil, hardware)
}

func start(t testing.TB, programs Programs, apiServerFlags []string, hardware []Hardware) *Stack {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Fatal("the vendor's programs run in private namespaces, which only root can make")
	}
	compiled := compileDriver(t)
	cluster := testcluster.New(t, testcluster.Options{Restricted: true, AuditPolicy: auditPolicy, APIServerFlags: apiServerFlags})
	s := &Stack{Cluster: cluster, Programs: programs, Servers: map[string]*Server{}}
	for index, one := range hardware {
		server := &Server{Hardware: one, t: t, stack: s, number: byte(index + 1), running: map[string]*Container{}}
		server.boot(compiled)
		s.Servers[one.Name] = server
	}
	// The kubelets start last, so that they stop the containers while the servers are still up.
	s.Kubelets = simulation.Start(cluster, simulation.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Frugal: true})
	t.Cleanup(s.Kubelets.Stop)
	for _, server := range s.Servers {
		server.join(s.Kubelets)
	}
	return s
}

// Containers lists the containers that are running now.
func (s *Stack) Containers() (containers []*Container) {
	for _, server := range s.Servers {
		server.mutex.Lock()
		containers = slices.AppendSeq(containers, maps.Values(server.running))
		server.mutex.Unlock()
	}
	return containers
}

func (s *Stack) noteRefusal(what string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refusals = append(s.refusals, what)
}

// Requests counts each service account's requests so far, and lists those that the API server or a kubelet has forbidden.
func (s *Stack) Requests() (counts map[string]int, forbidden []string, err error) {
	log, err := os.ReadFile(s.AuditLog)
	if err != nil {
		return nil, nil, err
	}
	counts = map[string]int{}
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // It is being written.
		}
		var event struct {
			Verb, RequestURI string
			User             struct{ Username string }
			ResponseStatus   metav1.Status
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, nil, fmt.Errorf("read the audit log: %w", err)
		}
		counts[event.User.Username]++
		if event.ResponseStatus.Code == http.StatusForbidden {
			forbidden = append(forbidden, fmt.Sprintf("%s: %s %s", event.User.Username, event.Verb, event.RequestURI))
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	forbidden = append(forbidden, s.refusals...)
	slices.Sort(forbidden)
	return counts, slices.Compact(forbidden), nil
}
