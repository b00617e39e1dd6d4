package engine

import (
	"context"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// unit finds the service that runs this very engine, and refuses one whose restart
// would end the node's containers. manual is the way forward without that service.
func (e *Engine) unit(ctx context.Context, manual string) (string, error) {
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

// descendsFrom reports whether a unit's main process is containerd or supervises it. A
// distribution may have several processes in between: k3s forks once more for a log file.
// Plain containerd gets one, or the login service would pass for the unit of one started by hand.
func (e *Engine) descendsFrom(mainPID int) bool {
	if mainPID <= 1 {
		return false
	}
	ancestor := e.process.Parent()
	for e.kind != plain && ancestor > 1 && ancestor != mainPID {
		process, _, err := e.host.Process(ancestor)
		if err != nil {
			break
		}
		ancestor = process.Parent()
	}
	return mainPID == e.Live.PID || mainPID == ancestor
}
