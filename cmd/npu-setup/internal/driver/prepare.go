package driver

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// account is the user and group that the installer demands.
const account = "HwHiAiUser"

// tools pairs each program that the installer needs with its package.
var tools = [][2]string{{"gcc", "gcc"}, {"make", "make"}, {"dkms", "dkms"}, {"lspci", "pciutils"}, {"ifconfig", "net-tools"}}

// prerequisites returns the commands that install what the driver's build lacks.
// If downloads are forbidden, or there is no package manager, it ends the pass with the
// names of the packages.
func prerequisites(h host.Host, local bool) ([][]string, error) {
	managers := []string{"apt-get", "dnf", "yum"}
	manager := ""
	if i := slices.IndexFunc(managers, func(name string) bool { return h.Find(name, host.SearchPath) != "" }); i >= 0 {
		manager = managers[i]
	}
	var missing []string
	for _, tool := range tools {
		if h.Find(tool[0], host.SearchPath) == "" {
			missing = append(missing, tool[1])
		}
	}
	kernel := h.Text("/proc/sys/kernel/osrelease")
	if !h.Exists("/lib/modules/" + kernel + "/build") {
		headers := "kernel-devel-"
		if manager == "apt-get" {
			headers = "linux-headers-"
		}
		missing = append(missing, headers+kernel)
	}
	install := append([]string{manager, "install", "-y"}, missing...)
	needs := strings.Join(missing, ", ")
	switch {
	case len(missing) == 0:
		return nil, nil
	case local:
		return nil, step.Waitf("the driver's build needs %s; install them on the host, as driver.source is local", needs)
	case manager == "":
		return nil, step.Waitf("the driver's build needs %s; install them on the host, which has no apt-get, dnf or yum", needs)
	case manager == "apt-get":
		return [][]string{{manager, "update"}, install}, nil
	}
	return [][]string{install}, nil
}

// prepare installs the prerequisites and creates the account. It can be repeated.
func (j *Job) prepare(ctx context.Context, r *step.Run) error {
	commands := j.Prerequisites
	if len(commands) > 0 {
		if j.Preparing && commands[0][0] == "apt-get" {
			// After a run that was cut short, apt-get refuses to work until this has been done.
			commands = slices.Insert(slices.Clone(commands), 0, []string{"dpkg", "--configure", "-a"})
		}
		j.Preparing = true
		if err := r.Checkpoint(j); err != nil {
			return err
		}
	}
	missing := func(database string) bool {
		_, err := r.Run(ctx, host.Command{Argv: []string{"getent", database, account}, Timeout: time.Minute})
		return err != nil
	}
	if missing("group") {
		commands = append(commands, []string{"groupadd", account})
	}
	if missing("passwd") {
		commands = append(commands, []string{"useradd", "--gid", account, "--create-home", "--shell", "/usr/sbin/nologin", account})
	}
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
