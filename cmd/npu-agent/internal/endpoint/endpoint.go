// Package endpoint finds the CRI endpoint that a node's kubelet uses. It never
// looks for sockets: one that exists may be the leftover of another engine.
package endpoint

import (
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// Source says where an endpoint was found.
type Source string

// The sources, in the order in which they are asked.
const (
	SourcePolicy        Source = "policy"
	SourceKubeletFlag   Source = "kubelet-flag"
	SourceKubeletConfig Source = "kubelet-config"
	SourceKubeadm       Source = "kubeadm"
	SourceDefault       Source = "default"
)

// Endpoint is a CRI endpoint. The zero value means that none is known.
type Endpoint struct {
	URL    string
	Source Source
}

// Containerd is the one engine that the runtime installer configures.
const Containerd = "containerd"

const (
	kubeadmAnnotation = "kubeadm.alpha.kubernetes.io/cri-socket"
	kubeadmDir        = "/var/lib/kubelet"
)

// engines holds each engine's stock socket, and a word that marks its sockets.
var engines = []struct{ name, word, socket string }{
	{Containerd, "containerd", crisocket.Containerd},
	{"docker", "docker", "/run/cri-dockerd.sock"},
	{"cri-o", "crio", crisocket.CRIO},
	{"isulad", "isula", "/var/run/isulad.sock"},
}

// Engine is the container engine that the Node reports, in lower case, or "".
func Engine(n *corev1.Node) string {
	name, _, _ := strings.Cut(n.Status.NodeInfo.ContainerRuntimeVersion, "://")
	return strings.ToLower(name)
}

// Detect returns the first answer of the sources. An error names files that could
// not be read; the endpoint is then still the best that is known.
func Detect(hostRoot string, n *corev1.Node, pool node.Pool) (Endpoint, error) {
	if pool.RuntimeEndpoint != "" {
		return found(pool.RuntimeEndpoint, SourcePolicy), nil
	}
	answer, running, err := fromKubelet(hostRoot)
	if answer.URL != "" {
		return answer, nil
	}
	// While the kubelet restarts or its files cannot be read, its last answer stands.
	last := Endpoint{n.Annotations[node.AnnotationEndpoint], Source(n.Annotations[node.AnnotationEndpointSource])}
	cannotAsk := !running || err != nil
	answeredBefore := last.Source == SourceKubeletFlag || last.Source == SourceKubeletConfig
	if cannotAsk && answeredBefore && fits(last.URL, n) {
		return last, err
	}
	// From 1.34 kubeadm writes a file in place of its annotation. Either can
	// outlive a change of engine.
	recorded := []string{n.Annotations[kubeadmAnnotation]}
	for _, dir := range slices.Compact([]string{pool.KubeletRoot, kubeadmDir}) {
		socket, fileErr := fromFile(hostRoot, path.Join(dir, "instance-config.yaml"))
		recorded, err = append(recorded, socket), errors.Join(err, fileErr)
	}
	for _, socket := range recorded {
		if fits(socket, n) {
			return found(socket, SourceKubeadm), err
		}
	}
	return found(defaultSocket(n), SourceDefault), err
}

func found(socket string, source Source) Endpoint {
	switch {
	case socket == "":
		return Endpoint{}
	case path.IsAbs(socket):
		return Endpoint{crisocket.URL(socket), source}
	default:
		return Endpoint{socket, source}
	}
}

// fits is false for no socket, and for one named after another engine than the Node's.
func fits(socket string, n *corev1.Node) bool {
	for _, engine := range engines {
		if strings.Contains(path.Base(socket), engine.word) {
			return Engine(n) == "" || engine.name == Engine(n)
		}
	}
	return socket != ""
}

func defaultSocket(n *corev1.Node) string {
	if Engine(n) == Containerd {
		version := n.Status.NodeInfo.KubeletVersion
		_, microK8s := n.Labels["microk8s.io/cluster"]
		switch {
		case strings.Contains(version, "+k3s"), strings.Contains(version, "+rke2"):
			return crisocket.K3s
		case strings.Contains(version, "+k0s"):
			return crisocket.K0s
		case microK8s:
			return crisocket.MicroK8s
		}
	}
	for _, engine := range engines {
		if engine.name == Engine(n) {
			return engine.socket
		}
	}
	return ""
}
