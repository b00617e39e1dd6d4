package runcnode

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/test/rig/testnode/loopback"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Network is a network namespace with only a loopback. Nothing outside it can be reached but what Forward brings in.
type Network struct {
	// Path names the namespace on the node, for a container to join. It is empty for the node's own.
	Path string

	namespace *os.File
	mutex     sync.Mutex
	forwards  []net.Listener
}

// NewNetwork makes a network for a pod, at a path of the node whose directory exists.
func (n *Node) NewNetwork(hostPath string) (*Network, error) {
	network := &Network{Path: hostPath}
	err := onOwnThread(func() (err error) {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		if network.namespace, err = os.Open("/proc/thread-self/ns/net"); err != nil {
			return err
		}
		return errors.Join(loopback.Raise(), os.WriteFile(n.Path(hostPath), nil, 0o600), n.bind("/proc/thread-self/ns/net", hostPath))
	})
	if err != nil {
		return nil, fmt.Errorf("make a pod's network: %w", err)
	}
	return network, nil
}

// Dial connects to an address in the network.
func (w *Network) Dial(ctx context.Context, protocol, address string) (conn net.Conn, err error) {
	err = inside(w.namespace, func() (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, protocol, address)
		return err
	})
	return conn, err
}

// Get fetches a page in the network. Any status but 200 is an error.
func (w *Network) Get(ctx context.Context, url string) (string, error) {
	anyCertificate := &tls.Config{InsecureSkipVerify: true} // As in a kubelet's probes.
	transport := &http.Transport{DialContext: w.Dial, DisableKeepAlives: true, TLSClientConfig: anyCertificate}
	return testtool.Get(ctx, &http.Client{Transport: transport, Timeout: 30 * time.Second}, url)
}

// Forward makes an address in the network lead to one on this machine's loopback, until Close.
func (w *Network) Forward(address, target string) error {
	var listener net.Listener
	if err := inside(w.namespace, func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	}); err != nil {
		return err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.forwards = append(w.forwards, listener)
	go relayAll(listener, target)
	return nil
}

func relayAll(listener net.Listener, target string) {
	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // Either end may hang up.
		_ = to.Close()
	}
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		if far, err := net.Dial("tcp", target); err != nil {
			_ = near.Close()
		} else {
			go relay(near, far)
			go relay(far, near)
		}
	}
}

// Close ends the forwards, and lets go of the namespace.
func (w *Network) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, listener := range w.forwards {
		_ = listener.Close()
	}
	_ = w.namespace.Close()
}
