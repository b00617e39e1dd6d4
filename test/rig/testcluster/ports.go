package testcluster

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
)

// ports are a cluster's TCP ports.
type ports struct {
	etcd, peer, api int
	claims          []io.Closer
}

// pickPorts chooses free ports below the ephemeral range, where no outgoing
// connection can take them before a server binds or while it restarts. Holding
// the UDP port of the same number keeps other test clusters away.
func pickPorts() (ports, error) {
	var p ports
	wanted := []*int{&p.etcd, &p.peer, &p.api}
	for range 1000 {
		port := 20000 + rand.IntN(12000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		p.claims = append(p.claims, claim)
		probe, err := net.Listen("tcp", address)
		if err != nil || probe.Close() != nil {
			continue
		}
		*wanted[0] = port
		wanted = wanted[1:]
		if len(wanted) == 0 {
			return p, nil
		}
	}
	return p, errors.New("found no free port on 127.0.0.1")
}

func (p ports) release() {
	for _, claim := range p.claims {
		_ = claim.Close() // Nothing was written to it.
	}
}

func loopbackURL(port int) string {
	return fmt.Sprintf("http://127.0.0.1:%d", port)
}
