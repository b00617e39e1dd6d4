package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/bundle"
)

func (a *app) bundleCommand() *cobra.Command {
	var options bundle.Options
	var policy string
	command := &cobra.Command{
		Use:   "bundle [FILE]",
		Short: "Write one archive for a support request",
		Long: `Write the status, the NPU nodes, the stack's objects, events, and some nodes' pods, logs
and device reports to a .tar.gz file. No Secret is read, and what looks like a
credential elsewhere is blanked. Names and addresses stay, so look before you send it.`,
		Example: `  kubectl npu bundle

  # With more of one node's logs
  kubectl npu bundle train-07.tar.gz --node train-07 --tail 20000`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			name := "npu-bundle-" + time.Now().UTC().Format("20060102-150405") + ".tar.gz"
			if len(args) == 1 {
				name = args[0]
			}
			rendered, client, err := a.renderAndConnect(policy)
			if err != nil {
				return err
			}
			options.Rendered = rendered
			var result *bundle.Result
			err = createWhole(name, func(out io.Writer) (err error) {
				result, err = bundle.Write(command.Context(), client, out, options)
				return err
			})
			if err != nil {
				return err
			}
			result.File = name
			return a.print(result, func(bool) string {
				text := fmt.Sprintf("Wrote %s: %s, with the pods of %s.\n",
					name, words.Count(result.Files, "file"), words.Count(len(result.Nodes), "node"))
				if len(result.Missing) > 0 {
					text += fmt.Sprintf("%s could not be read; missing.txt says why.\n", words.Count(len(result.Missing), "part"))
				}
				return text
			})
		},
	}
	command.Flags().StringVarP(&policy, "policy", "f", "", "Also compare the cluster with this policy: a file, a directory or -")
	command.Flags().StringSliceVar(&options.Nodes, "node", nil, "Take pods and logs from this node (default: those with problems first)")
	countFlag(command, &options.MaxNodes, "max-nodes", 10, "How many nodes to take pods and logs from, without --node")
	countFlag(command, &options.Tail, "tail", 2000, "How many lines of each log to keep")
	complete(command, "node", a.nodeNames())
	return command
}

// createWhole makes a new file that only its owner can read. It appears complete or not at all.
func createWhole(name string, write func(io.Writer) error) error {
	if _, err := os.Lstat(name); err == nil {
		return exit.Usagef("%s exists; name another file", name)
	}
	staging, err := os.CreateTemp(filepath.Dir(name), ".npu-bundle-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(staging.Name()) }() // Gone already, after the rename.
	if err := errors.Join(write(staging), staging.Close()); err != nil {
		return err
	}
	return os.Rename(staging.Name(), name)
}
