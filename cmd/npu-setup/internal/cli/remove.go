package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/cardlayout"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

func removeCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:   "remove",
		Short: "Undo the cards' layout, restore the engine's configuration, delete the runtime, and list what stays",
		Long: "Undo the cards' layout, restore the engine's configuration, delete the runtime, and list what stays.\n\n" +
			"Delete the DaemonSets first, or their pods put everything back.",
		Example: "  npu-setup remove --host-root=/ --dry-run",
		Args:    cobra.NoArgs,
	}
	common.dryRunFlag(command)
	restart := restartFlag(command)
	withDriver := command.Flags().Bool("driver", false, "also run Huawei's uninstallers for the firmware and the driver")
	command.RunE = func(command *cobra.Command, _ []string) error {
		h, err := common.host(command)
		if err != nil {
			return err
		}
		if !h.Exists(hostrecord.Path) && !*withDriver {
			fmt.Fprintln(command.OutOrStdout(), "npu-setup has changed nothing on this host")
			return nil
		}
		left, err := remove(command.Context(), h, engine.Restart(*restart), *withDriver)
		for _, line := range left {
			fmt.Fprintln(command.OutOrStdout(), "leaves", line)
		}
		return err
	}
	return command
}

func remove(ctx context.Context, h host.Host, restart engine.Restart, withDriver bool) (left []string, err error) {
	left, err = cardlayout.Remove(ctx, h, h.Run)
	switch {
	case err != nil && withDriver:
		return nil, fmt.Errorf("removal is not finished: the layout has to be undone before its driver goes: %w", err)
	case err != nil:
		left = append(left, fmt.Sprintf("the cards' layout; run remove again when this is mended: %v", err))
	}
	removal := ociruntime.Removal{Restart: restart}
	steps := []step.Step{{Host: h, Component: node.OCIRuntime, Pass: removal.Unregister}}
	if withDriver {
		steps = append(steps, step.Step{Host: h, Component: node.Driver, Pass: driver.Uninstall})
	}
	for _, s := range steps {
		outcome := s.Converge(ctx)
		planned := h.DryRun() && outcome.State == node.StepInProgress
		if !outcome.Ready() && !planned {
			return nil, errors.New("removal is not finished: " + outcome.Message)
		}
	}
	err = step.Locked(ctx, h, node.OCIRuntime, func(_ context.Context, r *step.Run) error {
		files, err := removal.DeleteFiles(r)
		left = append(left, files...)
		if err != nil {
			return err
		}
		left = append(left, leftovers(r.Record(), withDriver)...)
		for _, backup := range r.Glob(step.BackupDir + "/*") {
			left = append(left, backup+": the copy of a file that npu-setup has replaced")
		}
		if r.HasJob(node.Driver) {
			left = append(left, hostrecord.Dir+": a driver install has not finished; run remove again when it has")
			return nil
		}
		left = append(left, hostrecord.Dir+": the record")
		for _, ours := range []string{hostrecord.ProgramPath, driver.StagingDir(h)} {
			if r.Exists(ours) {
				err = errors.Join(err, r.Change("delete "+ours, func() error { return r.RemoveTree(ours) }))
			}
		}
		return err
	})
	return left, err
}

// leftovers lists what jobs may still need, and removal therefore never touches.
func leftovers(record hostrecord.Record, withDriver bool) (left []string) {
	installed := record.Steps[node.Driver]
	if withDriver {
		left = append(left, "any driver modules that are still loaded: reboot the node")
	} else if installed.Installed != "" {
		left = append(left, "driver "+installed.Installed+" and its firmware: --driver uninstalls them")
	}
	for _, change := range installed.Changes {
		if !withDriver || !strings.HasSuffix(change, ".run") {
			left = append(left, "the effect of this: "+change)
		}
	}
	for _, component := range catalog.All() {
		if component.Name == catalog.OCIRuntime {
			continue // Removal.DeleteFiles has listed its files.
		}
		for _, file := range record.Steps[component.Name].Files {
			left = append(left, file.Path+": jobs may be using it")
		}
	}
	return left
}
