package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// machine is the host under survey. What several checks ask npu-smi is asked once.
type machine struct {
	host.Host
	packageDirs []string
	// output returns what one of the host's programs prints. Its error quotes none of that.
	output  func(argv ...string) (string, error)
	summary func() (summary, error)
	chips   func() ([]chip, error)
	// smi is npu-smi as the sharing step runs it, until ctx ends. Its errors quote what it has printed.
	smi npusmi.Tool
	ctx context.Context
}

func newMachine(ctx context.Context, options Options) *machine {
	m := &machine{Host: options.Host, packageDirs: options.Packages, smi: options.Exec, ctx: ctx}
	m.output = func(argv ...string) (string, error) {
		text, err := options.Exec(ctx, host.Command{Argv: argv, Env: []string{"SYSTEMD_IGNORE_CHROOT=1"}})
		ended, ran := errors.AsType[*exec.ExitError](err)
		switch {
		case err == nil:
			return text, nil
		case ctx.Err() != nil:
			return "", fmt.Errorf("%s gave no answer in time", argv[0])
		case ran:
			return "", fmt.Errorf("%s ended with %s", argv[0], ended.ProcessState)
		}
		return "", fmt.Errorf("%s is missing, or cannot be run", argv[0])
	}
	m.summary, m.chips = sync.OnceValues(m.readSummary), sync.OnceValues(m.readChips)
	return m
}

// driver is whatever can be read of the installed driver.
func (m *machine) driver() driverinfo.Info {
	info, _ := driverinfo.Read(m.Root, "")
	return info
}

// step is a component's entry in npu-setup's record. A record that cannot be read has none.
func (m *machine) step(component catalog.Name) hostrecord.Step {
	record, _ := hostrecord.Read(m.Root)
	return record.Steps[component]
}

// The users that the stack's programs run as: those of its DaemonSets, and those of its Deployments.
const rootUser, mindClusterUser = 0, 9000

// services lists the host's own daemons of that name, and not those that a pod runs for itself.
func (m *machine) services(name string) []host.Process {
	return slices.DeleteFunc(m.ProcessesNamed(rootUser, name), host.Process.HasOwnPIDs)
}

func (m *machine) enforcesSELinux() bool { return m.Text("/sys/fs/selinux/enforce") == "1" }

func (m *machine) describe() string {
	system := strings.TrimSpace(m.OSRelease("ID") + " " + m.OSRelease("VERSION_ID"))
	npus, _ := pci.Scan(m.Root) // The check of the ids reports a bus that cannot be read.
	facts := []string{
		cmp.Or(system, "unknown system"), "Linux " + m.Text("/proc/sys/kernel/osrelease"), host.Machine(),
		fmt.Sprintf("%d NPUs %v", len(npus), npus.Chips()), "driver " + cmp.Or(m.driver().Version, "none"),
	}
	if m.enforcesSELinux() {
		facts = append(facts, "SELinux enforcing")
	}
	return strings.Join(facts, ", ")
}

// firstGroup returns the first group of a pattern's first match, or "".
func firstGroup(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// list joins names, each once.
func list(names []string) string { return strings.Join(distinct(names), ", ") }

// allExist confirms that a host has something for every one of some paths or patterns.
func allExist(files host.Host, patterns ...string) Finding {
	exists := func(pattern string) bool { return slices.ContainsFunc(files.Glob(pattern), files.Exists) }
	if absent := slices.DeleteFunc(slices.Clone(patterns), exists); len(absent) > 0 {
		return refuted("there is no " + list(absent))
	}
	return confirmed("there is " + list(patterns))
}
