package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/diff"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/fleet"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/revision"
	"github.com/npu-render/npu-render/fn/policy"
)

// runBase compares each policy with what it was at the revision d.base.
func (d *differ) runBase(cmd *cobra.Command, args []string) error {
	// An interrupted run still removes its copies.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	cmd.SetContext(ctx)
	base, err := revision.Open(ctx, d.base)
	if err != nil {
		return fmt.Errorf("--base: %w", err)
	}
	defer func() { _ = base.Close() }()

	report := fleet.Report{Base: base.Ref, Commit: base.Commit}
	paths := fleet.Expand(args, base.Glob)
	for _, path := range paths {
		compared := d.compareWithBase(cmd, base, path)
		if err := ctx.Err(); err != nil {
			return err
		}
		compared.Gate(d.failOn)
		report.Policies = append(report.Policies, compared)
	}
	noteUnnamedRemovals(cmd, base, paths)
	if err := d.write(cmd, report); err != nil {
		return err
	}
	return report.Err()
}

func (d *differ) compareWithBase(cmd *cobra.Command, base *revision.Revision, path string) fleet.Policy {
	withError := func(status fleet.Status, err error) fleet.Policy {
		return fleet.Policy{Path: path, Status: status, Error: base.Rename(err.Error())}
	}
	after, err := d.read(cmd, path)
	_, statErr := os.Lstat(path)
	removed := errors.Is(statErr, fs.ErrNotExist) || errors.Is(err, policyfile.ErrNone)
	if err == nil {
		for i, f := range after.findings {
			if f.File != after.name {
				after.findings[i].Message += inOverlays(after.name)
			}
		}
		// The report has the errors, and standard error only what the report lacks.
		if err = errorsAmong(after.findings); err == nil {
			err = d.print(cmd, after.texts, after.findings)
		}
	}
	if err != nil && !removed {
		return withError(fleet.Failed, err)
	}
	before, existed, err := readAt(cmd, base, path)
	if err != nil {
		return withError(fleet.NotCompared, err)
	}
	if removed && !existed {
		return withError(fleet.Failed, fmt.Errorf("there is no policy at %s, and there was none at %s", path, base.Ref))
	}
	changes, err := diff.Compare(before, after.manifests)
	if err != nil {
		return withError(fleet.Failed, err)
	}
	status := fleet.Unchanged
	switch {
	case removed:
		status = fleet.Removed
	case !existed:
		status = fleet.Added
	case changes.Trips(diff.GateChange):
		status = fleet.Changed
	}
	return fleet.Policy{Path: path, Status: status, Changes: changes}
}

// readAt reads a policy's manifests as they were. Its warnings are not the change's fault.
func readAt(cmd *cobra.Command, base *revision.Revision, path string) (manifests [][]byte, existed bool, err error) {
	copied, err := base.Copy(cmd.Context(), path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	old, err := new(renderer).read(cmd, copied)
	if errors.Is(err, policyfile.ErrNone) {
		return nil, false, nil
	}
	return old.manifests, true, errors.Join(err, errorsAmong(old.findings))
}

func errorsAmong(findings policy.Findings) error {
	var all []error
	for _, f := range findings {
		if f.Severity == policy.Error {
			all = append(all, errors.New(f.String()))
		}
	}
	return errors.Join(all...)
}

// noteUnnamedRemovals names the removed policies that were beside the given ones.
// A pattern that the shell has expanded cannot match them.
func noteUnnamedRemovals(cmd *cobra.Command, base *revision.Revision, paths []string) {
	var patterns []string
	for _, path := range paths {
		dir, name := filepath.Split(filepath.Clean(path))
		patterns = append(patterns, filepath.Join(dir, "*"))
		if dir != "" {
			patterns = append(patterns, filepath.Join(dir, "..", "*", name))
		}
	}
	for _, neighbour := range fleet.Expand(slices.Compact(slices.Sorted(slices.Values(patterns))), base.Glob) {
		isNamed := slices.ContainsFunc(paths, func(path string) bool { return filepath.Clean(path) == neighbour })
		if _, err := os.Lstat(neighbour); err == nil || isNamed {
			continue
		}
		if _, existed, err := readAt(cmd, base, neighbour); existed && err == nil {
			fmt.Fprintf(cmd.ErrOrStderr(),
				"note: the policy %s has been removed, and is not in the report. Name it, or put the pattern in quotes.\n",
				literal.Line(neighbour))
		}
	}
}

func baseArgs(args []string) error {
	if len(args) == 0 || slices.Contains(args, "-") {
		return errors.New("with --base, give one POLICY or more, as paths or patterns")
	}
	return nil
}
