// Package engine finds a host's containerd, plans and validates a change to its
// handlers, and makes that change with a restart and a rollback.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// Engine is a running containerd.
type Engine struct {
	Live     Live
	Endpoint string
	// SearchPath is the daemon's PATH, on which the Ascend runtime looks for runc.
	SearchPath string

	host    host.Host
	process host.Process
	program string
	distribution
}

// CheckHost refuses a host whose engine no pod can configure.
func CheckHost(h host.Host) error {
	if h.OSRelease("ID") == "talos" {
		return step.Refusef("Talos is configured through its machine configuration: " +
			"ship the runtime in a system extension, add the handler in /etc/cri/conf.d/20-customization.part, " +
			"and set ociRuntime.managed: false")
	}
	return nil
}

// Find confirms an endpoint over CRI, and learns the rest from the process that
// answers. configFile, if set, overrides the configuration that it would find.
func Find(ctx context.Context, h host.Host, endpoint, configFile string) (*Engine, error) {
	live, err := Ask(ctx, h, endpoint)
	if err != nil {
		return nil, step.Waitf("no engine answers at %s: %v", endpoint, err)
	}
	if live.Name != "containerd" {
		return nil, refuse(live.Name)
	}
	e := &Engine{Live: live, Endpoint: endpoint, host: h}
	if e.process, e.program, err = h.Process(live.PID); err != nil {
		return nil, fmt.Errorf("the process behind %s cannot be seen; the pod needs hostPID and privileges: %w", endpoint, err)
	}
	if name := path.Base(e.program); name != "k3s" && !strings.HasPrefix(name, "containerd") {
		return nil, step.Refusef(
			"%s is served by %s, not by containerd itself; set host.runtimeEndpoint to containerd's own socket", endpoint, e.program)
	}
	// Overwriting a command line, as k3s does, can wipe the environment behind it.
	// Its runc lies beside its own program.
	e.SearchPath = cmp.Or(e.process.Getenv("PATH"), path.Dir(e.program)+":"+host.SearchPath)
	e.distribution = detect(h, e.program, e.absolute(cmp.Or(configFile, configFlag(e.process.Args()))))
	return e, nil
}

func refuse(name string) error {
	manual := "register Ascend Docker Runtime with it by hand"
	switch strings.ToLower(name) {
	case "cri-o":
		manual = "released versions of Ascend Docker Runtime reject CRI-O's arguments; " +
			"with one that does not, add crio.runtime.runtimes.ascend under /etc/crio/crio.conf.d"
	case "docker":
		manual = "add runtimes.ascend and default-runtime to /etc/docker/daemon.json"
	case "isulad":
		manual = "add runtimes.ascend to /etc/isulad/daemon.json"
	}
	return step.Refusef(
		"the engine is %s, and only containerd is configured: %s, and set ociRuntime.managed: false", name, manual)
}

func configFlag(args []string) string {
	return host.FlagValue(args, "--config", "-config", "-c", "--c")
}

// StateDir is the directory in which the daemon keeps its bundles; "" if it does not say. It
// comes from the daemon, since --state wins over the configuration, and k3s wipes its command line.
func (e *Engine) StateDir() string {
	if e.Live.CRIStateDir == "" {
		return ""
	}
	return e.absolute(path.Dir(e.Live.CRIStateDir))
}

// absolute resolves a path as the daemon does.
func (e *Engine) absolute(hostPath string) string {
	if hostPath == "" || path.IsAbs(hostPath) {
		return hostPath
	}
	return path.Join("/", e.process.Dir(), hostPath)
}
