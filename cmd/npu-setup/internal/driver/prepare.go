package driver

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// tool is a program that the installer needs.
type tool struct {
	// programs are alternatives.
	programs []string
	// deb and rpm name its package.
	deb, rpm string
}

// tools does not have dkms: without it, the installer builds the modules with make.
var tools = []tool{
	{[]string{"gcc"}, "gcc", "gcc"},
	{[]string{"make"}, "make", "make"},
	{[]string{"lspci"}, "pciutils", "pciutils"},
	{[]string{"ifconfig"}, "net-tools", "net-tools"},
	{[]string{"which"}, "debianutils", "which"},
	{[]string{"chkconfig", "update-rc.d"}, "init-system-helpers", "chkconfig"},
	{[]string{"chattr"}, "e2fsprogs", "e2fsprogs"},
	{[]string{"lsattr"}, "e2fsprogs", "e2fsprogs"},
	{[]string{"ps"}, "procps", "procps-ng"},
	{[]string{"rev"}, "util-linux", "util-linux"},
	{[]string{"udevadm"}, "udev", "systemd-udev"},
}

// firstProgram returns the first of the programs that the host has, or "".
func firstProgram(h host.Host, programs ...string) string {
	for _, name := range programs {
		if h.Find(name, host.SearchPath) != "" {
			return name
		}
	}
	return ""
}

// missingPackages names the packages of the tools and kernel headers that the host lacks.
func missingPackages(h host.Host, debian bool) (missing []string) {
	for _, t := range tools {
		name := t.rpm
		if debian {
			name = t.deb
		}
		if firstProgram(h, t.programs...) == "" && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
	}
	kernel := h.Text("/proc/sys/kernel/osrelease")
	switch {
	case h.Exists("/lib/modules/" + kernel + "/build"):
		return missing
	case debian:
		return append(missing, "linux-headers-"+kernel)
	}
	return append(missing, "kernel-devel-"+kernel)
}

// prerequisites returns the commands that install what the driver's build lacks.
// If downloads are forbidden, or there is no package manager, it ends the pass with the
// names of the packages.
func prerequisites(h host.Host, source Source) ([][]string, error) {
	manager := firstProgram(h, "apt-get", "dnf", "yum")
	missing := missingPackages(h, manager == "apt-get")
	install := append([]string{manager, "install", "-y"}, missing...)
	needs := strings.Join(missing, ", ")
	switch {
	case len(missing) == 0:
		return nil, nil
	case source != SourceAuto:
		return nil, step.Waitf("the driver's build needs %s; install them on the host, as driver.source is %s", needs, source)
	case manager == "":
		return nil, step.Waitf("the driver's build needs %s; install them on the host, which has no apt-get, dnf or yum", needs)
	case manager == "apt-get":
		return [][]string{{manager, "update"}, install}, nil
	}
	return [][]string{install}, nil
}

// prepare installs the prerequisites, and creates the account and the driver's place. It can be repeated.
func (j *Job) prepare(ctx context.Context, r *step.Run) error {
	if err := j.installPrerequisites(ctx, r); err != nil {
		return err
	}
	commands, err := accountCommands(ctx, r.Host)
	if err != nil {
		return err
	}
	if err := runAll(ctx, r, commands); err != nil {
		return fmt.Errorf("%w; create the user and group %s by hand", err, account)
	}
	// The installer is given the parent of the driver's directory, and creates only the last element of that.
	if above := path.Join(j.Dir, "../.."); !r.Exists(above) {
		return r.Change("create "+above, func() error { return os.MkdirAll(r.Local(above), 0o755) })
	}
	return nil
}

func (j *Job) installPrerequisites(ctx context.Context, r *step.Run) error {
	commands := j.Prerequisites
	if len(commands) == 0 {
		return nil
	}
	if j.Preparing && commands[0][0] == "apt-get" {
		// After a run that was cut short, apt-get refuses to work until this has been done.
		commands = slices.Concat([][]string{{"dpkg", "--configure", "-a"}}, commands)
	}
	j.Preparing = true
	if err := r.Checkpoint(j); err != nil {
		return err
	}
	if err := runAll(ctx, r, commands); err != nil {
		return fmt.Errorf("%w; repair the package manager, or do this in another way: %s", err, strings.Join(commands[len(commands)-1], " "))
	}
	return nil
}

// runAll runs commands that change the host, and notes each in the record.
func runAll(ctx context.Context, r *step.Run, commands [][]string) error {
	// needrestart would otherwise restart services, containerd among them, after apt-get.
	env := []string{"DEBIAN_FRONTEND=noninteractive", "NEEDRESTART_SUSPEND=1"}
	for _, argv := range commands {
		line := strings.Join(argv, " ")
		if err := r.Change("run "+line, func() error {
			_, err := r.Run(ctx, host.Command{Argv: argv, Env: env, Timeout: time.Hour, Transcript: os.Stderr})
			return err
		}); err != nil {
			return err
		}
		r.Note("ran " + line)
	}
	return nil
}
