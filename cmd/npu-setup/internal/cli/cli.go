// Package cli is npu-setup's command line.
package cli

import (
	"context"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/exit/cobraexit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/version"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Run runs the program, and returns its exit code: 1 if the work is not done, 2 for wrong usage.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var common options
	root := &cobra.Command{
		Use:               "npu-setup",
		Short:             "Set up a Kubernetes node for Ascend NPUs: driver, container runtime, shared cards and MindIO",
		Version:           version.String(),
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&common.root, "host-root", "/host", "where the host's root file system is mounted")
	common.level = choice.AddTo(root, flags, "log-level", "the least that is logged", "info", ascend.LogLevels)
	flags.StringVar(&common.file.Filename, "log-file", "", "also log to this file, and rotate it")
	flags.IntVar(&common.file.MaxBackups, "log-max-backups", 30, "how many rotated log files to keep")
	flags.IntVar(&common.file.MaxAge, "log-max-age", 7, "how many days to keep a rotated log file")
	root.AddCommand(
		driverCommand(&common), runtimeCommand(&common), sharingCommand(&common), mindioCommand(&common),
		removeCommand(&common), retryCommand(&common), surveyCommand(&common),
		copyCommand(), stageCommand(), preflightCommand(&common), readyCommand(), jobCommand(&common),
	)
	root.SetOut(stdout)
	root.SetErr(stderr)
	result := cobraexit.Execute(ctx, root, args)
	_ = common.file.Close()
	return exit.Report(stderr, "npu-setup", result.Err, "See "+result.Command+" --help.")
}

// options are the flags of every command.
type options struct {
	root   string
	level  *string
	file   lumberjack.Logger
	dryRun bool
}

func (o *options) dryRunFlag(command *cobra.Command) {
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "print the plan, and change nothing")
}

func (o *options) host(command *cobra.Command) (host.Host, error) {
	root, err := filepath.Abs(o.root)
	info, statErr := os.Stat(root)
	isDir := err == nil && statErr == nil && info.IsDir()
	if !isDir || o.root == "" {
		return host.Host{}, exit.Usagef("--host-root %q is not a directory; on the host itself, pass --host-root=/", o.root)
	}
	output := command.ErrOrStderr()
	if o.file.Filename != "" && !o.dryRun {
		o.file.MaxSize = 20 // MiB
		output = io.MultiWriter(output, &o.file)
	}
	// slog's levels are four apart, from debug at -4.
	level := slog.LevelDebug + slog.Level(4*slices.Index(ascend.LogLevels, *o.level))
	h := host.Host{Root: root, Log: slog.New(slog.NewTextHandler(output, &slog.HandlerOptions{Level: level}))}
	if o.dryRun {
		h.Plan = command.OutOrStdout()
	}
	return h, nil
}

// oneOf accepts exactly one argument, from the command's ValidArgs.
var oneOf = cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs)
