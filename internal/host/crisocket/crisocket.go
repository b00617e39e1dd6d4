// Package crisocket converts between the two spellings of a CRI endpoint that the
// kubelet accepts: a socket's path, and its unix:// URL. It also has the stock sockets.
package crisocket

import "strings"

// The stock sockets of engines, and of the distributions that bring their own containerd. RKE2 uses that of k3s.
const (
	Containerd = "/run/containerd/containerd.sock"
	CRIO       = "/var/run/crio/crio.sock"
	K3s        = "/run/k3s/containerd/containerd.sock"
	K0s        = "/run/k0s/containerd.sock"
	MicroK8s   = "/var/snap/microk8s/common/run/containerd.sock"
)

const scheme = "unix://"

// Path returns the socket's path. An endpoint of another scheme comes back as it is,
// and so is no absolute path.
func Path(endpoint string) string { return strings.TrimPrefix(endpoint, scheme) }

// URL returns the endpoint with its scheme.
func URL(endpoint string) string { return scheme + Path(endpoint) }
