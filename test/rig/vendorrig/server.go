package vendorrig

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/runcnode"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Directories of a server.
const (
	vendorImagesDir = "/var/lib/images/vendor"
	ourImageDir     = "/var/lib/images/ours"
	// layersDir holds what containers write to their images. It is a tmpfs, which any machine can lay over a directory.
	layersDir = "/var/lib/layers"
)

// Hardware describes a server. One without cards is a control-plane node.
type Hardware struct {
	Name string
	Chip ascend.Chip
	// Cards counts what the device plugin offers as one device.
	Cards int
	// Labels and Taints are added to those that the node registers with.
	Labels map[string]string
	Taints []corev1.Taint
}

// Server is a running node, and the simulation.Runtime of its pods.
type Server struct {
	Hardware

	t       testing.TB
	stack   *Stack
	number  byte
	node    *runcnode.Node
	manager *deviceManager
	kubelet *httptest.Server
	devices []string
	state   cardsState

	// authorized holds the tokens that may read /pods.
	authorized sync.Map

	mutex   sync.Mutex
	pods    []types.UID
	running map[string]*Container
}

func (s *Server) hostAddress() netip.Addr { return netip.AddrFrom4([4]byte{127, 1, s.number, 1}) }

func (s *Server) podAddress(pod *corev1.Pod) netip.Addr {
	if pod.Spec.HostNetwork {
		return s.hostAddress()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !slices.Contains(s.pods, pod.UID) {
		s.pods = append(s.pods, pod.UID)
	}
	serial := slices.Index(s.pods, pod.UID)
	return netip.AddrFrom4([4]byte{127, 10 + s.number, byte(serial / 250), byte(1 + serial%250)})
}

// CardAddress is the address of a training card's network port.
func (s *Server) CardAddress(card int) netip.Addr {
	return netip.AddrFrom4([4]byte{127, 100, s.number, byte(1 + card)})
}

// Path returns where a file of the server lies on this machine.
func (s *Server) Path(hostPath string) string { return s.node.Path(hostPath) }

// Chosen lists the devices that Volcano chose for an admitted pod or, if it chose none, those that the kubelet did.
func (s *Server) Chosen(pod *corev1.Pod) string {
	given := s.manager.grantOf(pod)
	return cmp.Or(given.scheduled, strings.Join(given.ids(), ","))
}

// boot starts the server's containerd, and gives it the images and its cards.
func (s *Server) boot(compiled driver) {
	s.t.Helper()
	s.node = runcnode.Start(s.t)
	s.node.File("/proc/sys/kernel/pid_max", "4194304\n") // The Ascend runtime's hook reads it.

	testtool.Program(s.t, "npu-setup") // It is built beside the agent.
	testtool.Must(s.t, s.node.Mount(filepath.Dir(testtool.Program(s.t, "npu-agent")), ourImageDir))
	testtool.Must(s.t, s.node.Mount(s.stack.Programs.Dir, vendorImagesDir))
	testtool.Must(s.t, os.MkdirAll(s.Path(layersDir), 0o755))
	testtool.Must(s.t, s.node.Inside(func() error { return unix.Mount("tmpfs", layersDir, "tmpfs", 0, "mode=755") }))
	if s.Cards > 0 {
		s.installCards(compiled)
	}

	routes := http.NewServeMux()
	routes.HandleFunc("GET /pods", s.servePods)
	s.kubelet = httptest.NewTLSServer(routes)
	s.t.Cleanup(s.kubelet.Close)
	testtool.Must(s.t, s.connect(s.node.Network))
}

// connect lets a network reach the API server and the node's kubelet.
func (s *Server) connect(network *runcnode.Network) error {
	api, err := url.Parse(s.stack.Config.Host)
	if err != nil {
		return err
	}
	kubelet := fmt.Sprintf("%s:%s", s.hostAddress(), kubeletPort)
	return errors.Join(network.Forward(api.Host, api.Host), network.Forward(kubelet, s.kubelet.Listener.Addr().String()))
}

// join registers the server as a Node, gated if it has cards, and opens its kubelet's sockets.
func (s *Server) join(kubelets *simulation.Simulation) {
	s.t.Helper()
	labels := map[string]string{corev1.LabelArchStable: runtime.GOARCH}
	taints := []corev1.Taint{{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}}
	if s.Cards == 0 {
		labels["node-role.kubernetes.io/control-plane"], taints = "", nil
	}
	maps.Copy(labels, s.Labels)
	taints = append(taints, s.Taints...)
	s.manager = &deviceManager{
		client: s.stack.Client, node: s.Name, host: s.node.Host, lifetime: s.t.Context(),
		endpoints: map[string]*endpoint{}, grants: map[types.UID]grant{},
	}
	machine := &simulation.Machine{Node: testcluster.Node{Name: s.Name, Labels: labels, Taints: taints}, Host: s.node.Host, Runtime: s}
	testtool.Must(s.t, kubelets.Add(s.t.Context(), machine))
	testtool.Must(s.t, s.manager.serve())
}
