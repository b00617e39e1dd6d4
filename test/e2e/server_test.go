package e2e

import (
	"testing"

	"github.com/npu-render/npu-render/test/rig/runcnode"
)

// server is a test node that can run containers.
type server struct{ *runcnode.Node }

// startServer boots a server that can reach these loopback addresses, and no other.
func startServer(t *testing.T, addresses ...string) *server {
	s := &server{runcnode.Start(t)}
	for _, address := range addresses {
		must(t, s.Network.Forward(address, address))
	}
	return s
}
