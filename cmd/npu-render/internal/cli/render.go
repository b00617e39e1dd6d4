package cli

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
	"github.com/npu-render/npu-render/fn"
)

type renderCommand struct {
	renderer
	dir                 string
	write, check, force bool
}

func newRender() *cobra.Command {
	var r renderCommand
	cmd := &cobra.Command{
		Use:   "render POLICY",
		Short: "Print the manifests of a policy, or write them to a directory",
		Long: `Print the manifests of a policy. POLICY is a file, - for standard input, or a
directory; one with a kustomization is built first, so that overlays can patch the
policy. With any error, nothing is printed: a partial output would get the rest pruned.

With -o, write one file an object, a kustomization.yaml and a lock file. Only files
that npu-render wrote are changed or removed, and after a failure all stay as they were.

With --write, POLICY is a directory such as init lays out, and the output goes to the
folder "rendered" in it, or in each of its clusters. --check alone checks those folders.`,
		Example: `  npu-render render policy.yaml > stack.yaml
  npu-render render npu --write
  npu-render render environments/production -o rendered
  npu-render render environments/production -o rendered --check
  kubectl get npuclusterpolicy cluster -o yaml | npu-render render -`,
		Args: onePolicy,
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd, args[0]) },
	}
	r.addStrict(cmd)
	r.addFormat(cmd)
	cmd.Flags().StringVarP(&r.dir, "output", "o", "", "write to the directory `DIR`")
	cmd.Flags().BoolVarP(&r.write, "write", "w", false, `write to the folder "rendered" beside the policy, for every cluster`)
	cmd.Flags().BoolVar(&r.check, "check", false, "write nothing; exit 1 and name the files if the output is stale")
	cmd.Flags().BoolVar(&r.force, "force", false, "discard hand edits in the output, and generated files that its lock file lacks")
	cmd.MarkFlagsMutuallyExclusive("check", "force")
	cmd.MarkFlagsMutuallyExclusive("write", "check")
	cmd.MarkFlagsMutuallyExclusive("write", "output")
	_ = cmd.MarkFlagDirname("output") // The flag exists.
	return cmd
}

func (r *renderCommand) run(cmd *cobra.Command, arg string) error {
	noDirectory := r.dir == "" || r.dir == "-"
	switch {
	case cmd.Flags().Changed("output") && noDirectory:
		return exit.Usagef("-o needs a directory; leave it out to print the manifests")
	case r.dir == "yaml" || r.dir == "json":
		return exit.Usagef("-o takes a directory, not a format; for one of that name, write ./%s", r.dir)
	case r.force && r.dir == "" && !r.write:
		return exit.Usagef("--force needs -o DIR or --write")
	case rendered.Is(arg):
		return fmt.Errorf("%s is a rendered directory; give the policy that it was rendered from", arg)
	case r.write, r.check && r.dir == "":
		return r.runBeside(cmd, arg)
	}
	result, err := r.render(cmd, arg)
	switch {
	case err != nil:
		return err
	case r.dir == "":
		return result.WriteStream(cmd.OutOrStdout())
	case r.check:
		return checkDirectory(r.dir, filesOf(result))
	default:
		return r.writeDirectory(cmd, r.dir, filesOf(result))
	}
}

func filesOf(result fn.Result) []rendered.File {
	files := make([]rendered.File, len(result.Objects))
	for i, object := range result.Objects {
		files[i] = rendered.File{Path: object.Path(), Data: object.YAML}
	}
	return files
}

func (r *renderCommand) writeDirectory(cmd *cobra.Command, dir string, files []rendered.File) error {
	// An interrupted write puts the old files back before the program ends.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	changes, err := rendered.Write(ctx, dir, files, r.force)
	if err != nil {
		return err
	}
	count := map[rendered.Action]int{}
	for _, change := range changes {
		count[change.Action]++
	}
	// Standard error is for the findings, which may be JSON.
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %d objects; files: %d created, %d updated, %d removed\n",
		dir, len(files), count[rendered.Create], count[rendered.Update], count[rendered.Remove])
	return err
}

func checkDirectory(dir string, files []rendered.File) error {
	changes, err := rendered.Check(dir, files)
	if err != nil || len(changes) == 0 {
		return err
	}
	list := ""
	for _, change := range changes {
		state := map[rendered.Action]string{
			rendered.Create: "missing", rendered.Update: "out of date", rendered.Remove: "no longer rendered",
		}[change.Action]
		if change.Stray {
			state = "generated, but not in " + rendered.LockName
		} else if change.Edited {
			state = "edited by hand"
		}
		list += fmt.Sprintf("\n  %s: %s", filepath.Join(dir, change.Path), state)
	}
	return fmt.Errorf("%s is stale; render it again%s", dir, list)
}
