package cli

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/survey"
)

func surveyCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:   "survey",
		Short: "Check the project's assumptions on this node, and print a table to send us; changes nothing",
		Long: "Check the project's assumptions on this node, and print a table to send us. It changes nothing.\n\n" +
			"The table is Markdown. It holds versions, ids and the names of files and processes, and no file's content,\n" +
			"command line, address or serial number. The exit code is 0 whatever the verdicts are.",
		Example: "  kubectl -n npu-system exec POD -- /setup/npu-setup survey > survey.md\n" +
			"  npu-setup survey --host-root=/ --packages=/root/downloads",
		Args: cobra.NoArgs,
	}
	timeout := command.Flags().Duration("timeout", time.Minute, "how long to wait for all the answers")
	packages := command.Flags().StringArray("packages", nil, "another host directory with Huawei's packages; may be repeated")
	command.RunE = func(command *cobra.Command, _ []string) error {
		h, err := common.host(command)
		if err != nil {
			return err
		}
		if *timeout <= 0 {
			return exit.Usagef("--timeout must be more than 0")
		}
		for _, dir := range *packages {
			if !h.Exists(dir) {
				return exit.Usagef("--packages: the host has no %q", dir)
			}
		}
		if os.Geteuid() != 0 {
			return exit.Usagef("run it as root: a file that cannot be seen would count as missing")
		}
		ctx := command.Context()
		report := survey.Run(ctx, survey.Options{Host: h, Exec: h.Run, Packages: *packages, Timeout: *timeout})
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		_, err = io.WriteString(command.OutOrStdout(), report.Markdown())
		return err
	}
	return command
}
