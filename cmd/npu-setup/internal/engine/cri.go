package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"sync/atomic"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// Live is what a running engine says of itself over CRI.
type Live struct {
	Name, Version string
	// PID is the process that serves the socket.
	PID int
	// CRIStateDir is the CRI plugin's part of the state directory.
	CRIStateDir string                 `json:"-"`
	Default     string                 `json:"defaultRuntimeName"`
	Handlers    map[string]LiveHandler `json:"runtimes"`
}

// LiveHandler is one of a running engine's handlers.
type LiveHandler struct {
	Type    string `json:"runtimeType"`
	Options struct {
		BinaryName    string
		SystemdCgroup bool
		NoPivotRoot   bool
	} `json:"options"`
}

// dial returns a connection to an endpoint of the host. After the first call, pid holds the process that serves it.
func dial(h host.Host, endpoint string) (conn *grpc.ClientConn, pid *atomic.Int32, err error) {
	socket, err := socketOf(h, endpoint)
	if err != nil {
		return nil, nil, err
	}
	pid = new(atomic.Int32)
	conn, err = grpc.NewClient("passthrough:///localhost", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
			if err == nil {
				pid.Store(peer(conn))
			}
			return conn, err
		}))
	return conn, pid, err
}

// Ask queries the engine at a CRI endpoint of the host.
func Ask(ctx context.Context, h host.Host, endpoint string) (Live, error) {
	conn, pid, err := dial(h, endpoint)
	if err != nil {
		return Live{}, err
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	client := cri.NewRuntimeServiceClient(conn)
	version, err := client.Version(ctx, &cri.VersionRequest{})
	if err != nil {
		return Live{}, err
	}
	live := Live{Name: version.RuntimeName, Version: version.RuntimeVersion, PID: int(pid.Load())}
	if live.Name != "containerd" {
		return live, nil
	}
	status, err := client.Status(ctx, &cri.StatusRequest{Verbose: true})
	if err != nil {
		return Live{}, err
	}
	config := struct {
		Containerd *Live   `json:"containerd"`
		StateDir   *string `json:"stateDir"`
	}{&live, &live.CRIStateDir}
	if err := json.Unmarshal([]byte(status.Info["config"]), &config); err != nil {
		return Live{}, fmt.Errorf("reading the configuration in its status: %w", err)
	}
	return live, nil
}

func socketOf(h host.Host, endpoint string) (string, error) {
	socket := crisocket.Path(endpoint)
	if !path.IsAbs(socket) {
		return "", errors.New("it is not of the form unix:///path")
	}
	info, err := os.Stat(h.Local(socket))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s does not exist", socket)
	case err != nil:
		return "", err
	case info.IsDir():
		return "", fmt.Errorf("%s is a directory, as a pod that mounts a missing socket leaves; remove it and restart the engine", socket)
	case info.Mode()&fs.ModeSocket == 0:
		return "", fmt.Errorf("%s is not a socket", socket)
	}
	return h.Local(socket), nil
}

// peer returns 0 if the other end is outside this PID namespace.
func peer(conn net.Conn) (pid int32) {
	raw, err := conn.(*net.UnixConn).SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) {
		if credentials, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
			pid = credentials.Pid
		}
	})
	return pid
}

// Want is what a running engine has to show for a change to count as confirmed.
type Want struct {
	Handler string `json:"handler"`
	// Binary is the handler's program; "" if the handler is to be gone.
	Binary  string `json:"binary"`
	Default bool   `json:"default"`
	// SameCgroups asks for the default handler's cgroup driver, which is the kubelet's.
	SameCgroups bool `json:"sameCgroups"`
}

// Check says how a running engine falls short, if it does.
func (w Want) Check(live Live) error {
	handler, defaultHandler := live.Handlers[w.Handler], live.Handlers[live.Default]
	cgroupsDiffer := defaultHandler.Type == handler.Type && defaultHandler.Options.SystemdCgroup != handler.Options.SystemdCgroup
	switch {
	case handler.Options.BinaryName != w.Binary:
		return fmt.Errorf("handler %s runs %q, not %q", w.Handler, handler.Options.BinaryName, w.Binary)
	case !w.acceptsDefault(live.Default):
		return fmt.Errorf("the default handler is %s", live.Default)
	case w.SameCgroups && cgroupsDiffer:
		return fmt.Errorf("handlers %s and %s differ in SystemdCgroup", w.Handler, live.Default)
	}
	return nil
}

// acceptsDefault reports whether a handler of that name may be the engine's default.
func (w Want) acceptsDefault(name string) bool {
	if w.Default {
		return name == w.Handler
	}
	return name != w.Handler
}
