package vendorrig

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/npu-render/npu-render/test/rig/runcnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// egress has the API server ask a proxy for every connection into the cluster.
const egress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

// StartWithServices is Start for a stack with webhooks. Its API server reaches each Service, as it would
// through kube-proxy, and nothing else: so it serves no pod's log.
func StartWithServices(t testing.TB, programs Programs, hardware ...Hardware) *Stack {
	t.Helper()
	dir, err := os.MkdirTemp("", "egress-") // The path of a socket must be short.
	testtool.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket, config := filepath.Join(dir, "proxy.sock"), filepath.Join(dir, "egress.yaml")
	testtool.Must(t, os.WriteFile(config, fmt.Appendf(nil, egress, socket), 0o600))
	listener, err := net.Listen("unix", socket)
	testtool.Must(t, err)

	s := start(t, programs, []string{"--egress-selector-config-file=" + config, "--enable-aggregator-routing=false"}, hardware)
	proxy := &http.Server{Handler: http.HandlerFunc(s.connectToService), ReadHeaderTimeout: time.Minute}
	go func() { _ = proxy.Serve(listener) }() // It ends only with Close.
	t.Cleanup(func() { _ = proxy.Close() })
	return s
}

// connectToService answers a CONNECT request.
func (s *Stack) connectToService(w http.ResponseWriter, request *http.Request) {
	pod, err := s.dialService(request.Context(), request.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = pod.Close() }()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	// Either end may hang up.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(client, pod)
		_ = client.Close()
	}()
	_, _ = io.Copy(pod, client)
}

func (s *Stack) dialService(ctx context.Context, address string) (net.Conn, error) {
	services, err := s.Client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, service := range services.Items {
		for _, port := range service.Spec.Ports {
			if address != net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(port.Port))) {
				continue
			}
			if c := s.endpointOf(ctx, service); c != nil {
				return c.network.Dial(ctx, "tcp", runcnode.Address(c.Container, port.TargetPort))
			}
		}
	}
	return nil, fmt.Errorf("no Service at %s has a ready pod", address)
}

// endpointOf returns a container that passes its readiness probe in one of a Service's pods, or nil.
func (s *Stack) endpointOf(ctx context.Context, service corev1.Service) *Container {
	selector := labels.SelectorFromSet(service.Spec.Selector)
	for _, c := range s.Containers() {
		selected := !selector.Empty() && c.Pod.Namespace == service.Namespace && selector.Matches(labels.Set(c.Pod.Labels))
		if selected && c.Spec.ReadinessProbe != nil && c.server.Ready(ctx, c.Container) {
			return c
		}
	}
	return nil
}
