package host

import (
	"context"
	"strconv"
	"strings"
	"time"
)

// Unit is what systemd says of a service.
type Unit struct {
	// Alive is true while the unit starts, runs or stops.
	Alive    bool
	MainPID  int
	KillMode string
}

// HasSystemd reports whether systemd manages the host.
func (h Host) HasSystemd() bool { return h.Exists("/run/systemd/system") }

func (h Host) systemd(ctx context.Context, timeout time.Duration, argv ...string) (string, error) {
	return h.Run(ctx, Command{Argv: argv, Env: []string{"SYSTEMD_IGNORE_CHROOT=1"}, Timeout: timeout})
}

// Unit describes a service. One that does not exist is not alive.
func (h Host) Unit(ctx context.Context, name string) (Unit, error) {
	output, err := h.systemd(ctx, time.Minute, "systemctl", "show", "--property=ActiveState,MainPID,KillMode", name+".service")
	var unit Unit
	for line := range strings.Lines(output) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "ActiveState":
			unit.Alive = value != "inactive" && value != "failed"
		case "MainPID":
			unit.MainPID, _ = strconv.Atoi(value)
		case "KillMode":
			unit.KillMode = value
		}
	}
	return unit, err
}

// Restart restarts a service, and waits until systemd counts it as started.
func (h Host) Restart(ctx context.Context, name string, timeout time.Duration) error {
	return h.Change("restart "+name, func() error {
		// A unit that has been failing may have used up its start limit.
		_, _ = h.systemd(ctx, time.Minute, "systemctl", "reset-failed", name+".service")
		_, err := h.systemd(ctx, timeout, "systemctl", "restart", name+".service")
		return err
	})
}

// Detach runs a command as a transient service, which no pod's end can touch and
// which systemd starts again if it is killed.
func (h Host) Detach(ctx context.Context, name string, argv ...string) error {
	// SELinux does not let systemd itself run a program from /var/lib; env may.
	_, err := h.systemd(ctx, time.Minute, append([]string{
		"systemd-run", "--unit=" + name, "--collect", "--quiet", "--property=Restart=on-abnormal", "--", h.Find("env", SearchPath),
	}, argv...)...)
	return err
}
