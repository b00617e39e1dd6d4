package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Unit is what systemd says of a service.
type Unit struct {
	// Alive is true while the unit starts, runs or stops.
	Alive bool
	// Loaded is true if systemd has a unit of that name, alive or not.
	Loaded   bool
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
	output, err := h.systemd(ctx, time.Minute, "systemctl", "show", "--property=LoadState,ActiveState,MainPID,KillMode", name+".service")
	var unit Unit
	for line := range strings.Lines(output) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "ActiveState":
			unit.Alive = value != "inactive" && value != "failed"
		case "LoadState":
			unit.Loaded = value == "loaded"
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

// Reboot asks systemd for an orderly reboot, and does not wait for it.
func (h Host) Reboot(ctx context.Context) error {
	return h.Change("reboot the host", func() error {
		_, err := h.systemd(ctx, time.Minute, "systemctl", "reboot")
		return err
	})
}

// Service is a command that runs as a transient service, which no pod's end can touch and
// which systemd starts again if it is killed.
type Service struct {
	Name string
	// Argv[0] is an absolute path. No argument may need quoting in a unit file.
	Argv []string
	// KeepChildren lets the processes that it leaves in the background outlive it.
	KeepChildren bool
}

// systemdRun returns the command line that starts a service.
func (h Host) systemdRun(s Service) []string {
	argv := []string{cmp.Or(h.Find("systemd-run", SearchPath), "systemd-run"), "--unit=" + s.Name, "--collect", "--quiet"}
	argv = append(argv, "--property=Restart=on-abnormal")
	if s.KeepChildren {
		argv = append(argv, "--property=KillMode=process")
	}
	// SELinux does not let systemd itself run a program from /var/lib; env may.
	return slices.Concat(argv, []string{"--", h.Find("env", SearchPath)}, s.Argv)
}

// Detach starts a service, unless it is alive.
func (h Host) Detach(ctx context.Context, s Service) error {
	unit, err := h.Unit(ctx, s.Name)
	if err != nil || unit.Alive {
		return err
	}
	argv := h.systemdRun(s)
	if unit.Loaded {
		// systemd keeps a transient unit while a process of it lives, and systemd-run refuses a name that is taken.
		_, _ = h.systemd(ctx, time.Minute, "systemctl", "reset-failed", s.Name+".service")
		argv = []string{"systemctl", "start", s.Name + ".service"}
	}
	_, err = h.systemd(ctx, time.Minute, argv...)
	return err
}

// bootUnit is not ordered against the engine's unit. After it, the service would wait for an
// engine that may never start; before it, for the restart that the service itself asks for.
// A failure of systemd-run is ignored: it means that a pod has started the service first.
const bootUnit = `# npu-setup deletes this file when the job has ended.
[Unit]
Description=Resume the unfinished job of %s
RequiresMountsFor=%s
Wants=network-online.target
After=network-online.target remote-fs.target

[Service]
Type=oneshot
ExecStart=-%s
`

// bootPaths returns the file of the unit that starts a service at boot, and the link that enables it.
func bootPaths(name string) (file, link string) {
	const dir = "/etc/systemd/system"
	unit := name + "-boot.service"
	return path.Join(dir, unit), path.Join(dir, "multi-user.target.wants", unit)
}

// DetachAtBoot has every boot start a service, until CancelAtBoot. That is on the disk when it returns.
//
// Neither of the two reloads systemd, which reads the unit at the next boot anyway. A reload
// can take from running containers the devices that a runtime's hook has given them.
func (h Host) DetachAtBoot(s Service) error {
	file, link := bootPaths(s.Name)
	text := fmt.Sprintf(bootUnit, s.Name, path.Dir(s.Argv[0]), strings.Join(h.systemdRun(s), " "))
	if err := h.WriteFile(file, []byte(text), 0o644); err != nil {
		return err
	}
	local := h.LocalLink(link)
	if err := os.MkdirAll(filepath.Dir(local), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(file, local); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return errors.Join(syncDir(filepath.Dir(local)), syncDir(h.Local(path.Dir(file))))
}

// CancelAtBoot undoes DetachAtBoot. It writes nothing where there is nothing to undo.
func (h Host) CancelAtBoot(name string) error {
	file, link := bootPaths(name)
	return errors.Join(h.RemoveTree(link), h.RemoveTree(file))
}

// BootID identifies the host's current boot.
func (h Host) BootID() string { return h.Text("/proc/sys/kernel/random/boot_id") }
