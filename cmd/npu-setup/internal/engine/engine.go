// Package engine finds a host's containerd, plans and validates a change to its
// handlers, and makes that change with a restart and a rollback.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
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
	layout
}

// CheckHost refuses a host whose engine no pod can configure.
func CheckHost(h host.Host) error {
	if regexp.MustCompile(`(?m)^ID="?talos"?$`).MatchString(h.Text("/etc/os-release")) {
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
	config := cmp.Or(configFile, configFlag(e.process.Args()))
	if config != "" && !path.IsAbs(config) {
		config = path.Join("/", e.process.Dir(), config)
	}
	e.layout = detect(h, e.program, config)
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

func configFlag(args []string) (config string) {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !slices.Contains([]string{"--config", "-config", "-c", "--c"}, name) {
			continue
		}
		config = value
		if !joined && i+1 < len(args) {
			config = args[i+1]
		}
	}
	return config
}

// isVersion1 reports whether this is containerd 1.x, where an imported file replaces a
// plugin's whole section and any handler table removes the built-in one.
func (e *Engine) isVersion1() bool {
	return strings.HasPrefix(strings.TrimPrefix(e.Live.Version, "v"), "1.")
}

// unit finds the service that runs this very engine, and refuses one whose restart
// would end the node's containers.
func (e *Engine) unit(ctx context.Context) (string, error) {
	const manual = "set ociRuntime.restart: never, drain the node and restart the engine yourself"
	if !e.host.HasSystemd() {
		return "", step.Refusef("this host does not run systemd; %s", manual)
	}
	candidates := e.units
	if own := e.process.Service(); own != "" {
		candidates = append([]string{own}, candidates...)
	}
	for _, name := range candidates {
		unit, err := e.host.Unit(ctx, name)
		if err != nil {
			return "", err
		}
		if !e.descendsFrom(unit.MainPID) {
			continue
		}
		if unit.KillMode != "process" && unit.KillMode != "none" {
			return "", step.Refusef(
				"%s.service has KillMode=%s, so a restart would kill its containers; give it KillMode=process, or %s", name, unit.KillMode, manual)
		}
		return name, nil
	}
	return "", step.Refusef("containerd (pid %d) is run by none of the services %s; %s",
		e.Live.PID, strings.Join(e.units, ", "), manual)
}

// descendsFrom allows for one supervisor, such as k3s, between the unit and containerd.
func (e *Engine) descendsFrom(pid int) bool {
	if pid <= 1 {
		return false
	}
	return pid == e.Live.PID || pid == e.process.Parent()
}
