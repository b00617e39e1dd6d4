package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// This file has the commands that only a pod or the host's service manager calls.

func required(command *cobra.Command, name, usage string) *string {
	value := command.Flags().String(name, "", usage)
	cobra.CheckErr(command.MarkFlagRequired(name))
	return value
}

func copyCommand() *cobra.Command {
	command := &cobra.Command{Use: "copy", Short: "Copy this program, for a pod's other containers to run", Args: cobra.NoArgs}
	to := required(command, "to", "the path of the copy")
	command.RunE = func(*cobra.Command, []string) error { return step.CopySelf(*to) }
	return command
}

func stageCommand() *cobra.Command {
	command := &cobra.Command{
		Use:       "stage driver|runtime",
		Short:     "Find the vendor's files in this image, and copy them for the pod's main container",
		ValidArgs: []string{"driver", "runtime"},
		Args:      oneOf,
	}
	to := required(command, "to", "the directory to copy them to")
	image := command.Flags().String("image-root", "/", "where to look")
	command.RunE = func(command *cobra.Command, args []string) error {
		match := driver.IsPayload
		if args[0] == "runtime" {
			match = ociruntime.IsPayload
		}
		// Finding nothing is for the main container to report: the host may need nothing.
		found, err := payload.Stage(*image, *to, match)
		fmt.Fprintln(command.OutOrStdout(), strings.Join(append(found, fmt.Sprintf("%d files staged", len(found))), "\n"))
		return err
	}
	return command
}

func preflightCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:   "preflight",
		Short: "Say what would stop the runtime's set-up; reads only, and exits 0 either way",
		Args:  cobra.NoArgs,
	}
	staged := command.Flags().String("payload", "", "the directory that npu-setup stage has filled")
	command.RunE = func(command *cobra.Command, _ []string) error {
		h, err := common.host(command)
		if err != nil {
			return err
		}
		problems := ociruntime.Preflight(h, *staged)
		for _, problem := range problems {
			h.Log.Warn(problem.Error())
		}
		h.Log.Info("preflight done", "problems", len(problems))
		return nil
	}
	return command
}

func readyCommand() *cobra.Command {
	command := &cobra.Command{Use: "ready", Short: "Print the pod's last outcome; exit 0 if it is ready", Args: cobra.NoArgs}
	statusFile := required(command, "status-file", "the main container's --status-file")
	command.RunE = func(command *cobra.Command, _ []string) error {
		line, err := os.ReadFile(*statusFile)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New("the first pass has not ended; it may be waiting for a job on the host")
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(command.OutOrStdout(), "%s\n", line)
		state, _, _ := strings.Cut(string(line), ":")
		if !(step.Outcome{State: node.StepState(state)}).Ready() {
			return exit.ErrReported
		}
		return nil
	}
	return command
}

func jobCommand(common *options) *cobra.Command {
	return &cobra.Command{
		Use:       "job driver|ociRuntime",
		Short:     "Finish or roll back the job that a pod has left on this host; exit 0 if its change is made",
		Example:   "  " + strings.Join(hostrecord.JobCommand(node.OCIRuntime), " "),
		ValidArgs: []string{string(node.Driver), string(node.OCIRuntime)},
		Args:      oneOf,
		RunE: func(command *cobra.Command, args []string) error {
			h, err := common.host(command)
			if err != nil {
				return err
			}
			// SIGTERM ends the process and leaves the job for later. As a cancelled
			// context it would pass for a failed install or a rejected configuration.
			signal.Reset()
			ctx := context.WithoutCancel(command.Context())
			if node.Component(args[0]) == node.Driver {
				return step.Work(ctx, h, node.Driver, driver.Work)
			}
			return step.Work(ctx, h, node.OCIRuntime, engine.Work)
		},
	}
}
