// Package survey checks on a real node what the project assumes and has not seen. It only reads.
//
// What a check has seen is sent to strangers. It may name versions, ids, files and processes, and never quotes
// a file, a command line, an environment, a URL or what a program has printed.
package survey

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// Verdict is what one node says of an assumption.
type Verdict string

// The verdicts. A node that lacks what an assumption is about does not settle it.
const (
	Confirmed  Verdict = "confirmed"
	Refuted    Verdict = "refuted"
	NotSettled Verdict = "not settled"
)

// Finding is a verdict with its grounds.
type Finding struct {
	Verdict Verdict
	// Seen is plain text, and may hold anything that a name on the host can.
	Seen string
}

func confirmed(seen string) Finding  { return Finding{Confirmed, seen} }
func refuted(seen string) Finding    { return Finding{Refuted, seen} }
func notSettled(seen string) Finding { return Finding{NotSettled, seen} }

// overall joins the findings about several things of one kind. One that refutes decides, and then
// one that confirms. Only the grounds of those that decide are kept. none says that there was no such thing.
func overall(findings []Finding, none string) Finding {
	for _, verdict := range []Verdict{Refuted, Confirmed, NotSettled} {
		var seen []string
		for _, finding := range findings {
			if finding.Verdict == verdict {
				seen = append(seen, finding.Seen)
			}
		}
		if len(seen) > 0 {
			return Finding{verdict, strings.Join(distinct(seen), "; ")}
		}
	}
	return notSettled(none)
}

type check func(*machine) Finding

// checks settle the assumptions of those ids.
var checks = map[string]check{
	"runtime-image":         runtimeImage,
	"runtime-archive":       runtimeArchive,
	"driver-catalogue":      driverCatalogue,
	"mindio-wheels":         mindIOWheels,
	"library-path":          libraryPath,
	"image-shell":           imageShell,
	"image-chown":           imageChown,
	"plugin-name":           pluginName,
	"zip-names":             zipNames,
	"installer-flags":       installerFlags,
	"first-install":         firstInstall,
	"firmware-order":        firmwareBeforeReboot,
	"driver-version":        driverVersion,
	"driver-files":          driverFiles,
	"mounted-paths":         mountedPaths,
	"vnpu-config":           vnpuConfig,
	"job-holds-device":      jobHoldsDevice,
	"idle-holders":          idleHolders,
	"uninstall-scripts":     uninstallScripts,
	"selinux-jobs":          selinuxJobs,
	"var-lib-exec":          varLibExec,
	"base-list":             baseListSuffices,
	"containerd-edit":       containerdEdit,
	"distribution-unit":     distributionUnit,
	"distribution-template": distributionTemplate,
	"distribution-version":  distributionVersion,
	"mount-allow-list":      mountAllowList,
	"default-trial":         defaultTrial,
	"k3s-runc":              k3sRunc,
	"shim-note":             shimNote,
	"stock-sockets":         stockSockets,
	"docker-containerd":     dockerContainerd,
	"pci-ids":               pciIDs,
	"chip-count":            chipCount,
	"accelerator-type":      acceleratorType,
	"readable-files":        readableFiles,
	"smi-from-pod":          smiFromPod,
	"smi-chips":             smiChips,
	"smi-slices":            smiCheck(smiSlices),
	"smi-templates":         smiCheck(smiTemplates),
	"smi-switches":          smiCheck(smiSwitches),
}

// Options say where to look, and for how long.
type Options struct {
	Host host.Host
	// Exec runs one of the host's programs, as Host.Run does.
	Exec func(context.Context, host.Command) (string, error)
	// Packages are more host directories with Huawei's packages.
	Packages []string
	Timeout  time.Duration
}

// Report is the outcome of a survey.
type Report struct {
	// Node says what kind of node this is, and not which.
	Node string
	// Findings has one for each assumption that has a check, by its id.
	Findings map[string]Finding
}

// Run makes every check at once, and returns within the timeout. A check that is still waiting then is left
// behind: a read from a wedged driver or a dead mount cannot be cancelled.
func Run(ctx context.Context, options Options) Report {
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	// The host's programs are killed a little earlier, so that none outlives us and their checks can say why.
	programs, kill := context.WithTimeout(ctx, options.Timeout*9/10)
	defer kill()
	m := newMachine(programs, options)
	description := begin(ctx, m.describe, "")
	late := notSettled(fmt.Sprintf("no answer within %s", options.Timeout))
	answers := map[string]func() Finding{}
	for id, check := range checks {
		answers[id] = begin(ctx, func() Finding { return check(m) }, late)
	}
	report := Report{Node: description(), Findings: map[string]Finding{}}
	for id, answer := range answers {
		report.Findings[id] = answer()
	}
	return report
}

// begin starts some work. Its result is awaited until ctx ends, and is then late.
func begin[T any](ctx context.Context, work func() T, late T) (await func() T) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	return func() T {
		select {
		case result := <-done:
			return result
		case <-ctx.Done():
		}
		if len(done) > 0 {
			return <-done
		}
		return late
	}
}
