package cli

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initrepo"
	"github.com/npu-render/npu-render/internal/ourimage"
)

// repository holds the flags of init that need a directory.
type repository struct {
	flags   *pflag.FlagSet
	options initrepo.Options
	ci      *string
}

func addRepository(cmd *cobra.Command) *repository {
	flags := pflag.NewFlagSet("repository", pflag.ContinueOnError)
	r := &repository{flags: flags}
	r.ci = choice.AddTo(cmd, cmd.Flags(), "ci",
		"the service that checks each change (default: gitlab if the repository is there, else github)",
		"", []string{initrepo.GitHub, initrepo.GitLab, initrepo.NoCI})
	flags.AddFlag(cmd.Flag("ci"))
	flags.StringVar(&r.options.PolicyFile, "policy", "", "a policy `FILE` that you have, or - for standard input, in place of a new one")
	flags.StringSliceVar(&r.options.Clusters, "cluster", nil, "the `NAMES` of several clusters, or of the first of them")
	flags.StringVar(&r.options.CIImage, "ci-image", ourimage.Renderer, "the npu-render image for the CI job, with its digest")
	flags.StringVar(&r.options.URL, "repo-url", "", "where clusters fetch the repository (default: Git's remote)")
	flags.StringVar(&r.options.Branch, "branch", "",
		"the branch that clusters follow (default: the remote's default, else main or master, else the current one)")
	flags.StringVar(&r.options.Path, "path", "", "the path from the top of the repository to DIR (default: from Git)")
	flags.StringVar(&r.options.FluxSource, "flux-source", "",
		"a GitRepository that Flux has for the repository (default: flux-system, if it was bootstrapped here)")
	cmd.Flags().AddFlagSet(flags)
	cmd.MarkFlagsMutuallyExclusive("flux-source", "repo-url")
	cmd.MarkFlagsMutuallyExclusive("flux-source", "branch")
	return r
}

func noneOrRepository(_ *cobra.Command, args []string) error {
	isRepository := len(args) == 2 && slices.Contains([]string{initrepo.Flux, initrepo.ArgoCD}, args[1])
	if len(args) > 0 && !isRepository {
		return exit.Usagef("give a directory and what deploys it: init DIR %s, or init DIR %s", initrepo.Flux, initrepo.ArgoCD)
	}
	return nil
}

func (r *repository) layOut(cmd *cobra.Command, dir, gitOps string, first *firstPolicy) error {
	// An interrupted run removes what it has written.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if cmd.Flags().Changed("policy") && r.options.PolicyFile == "" {
		return exit.Usagef("--policy needs a file; leave it out to get a new policy")
	}
	r.options.Dir, r.options.GitOps, r.options.CI = dir, gitOps, *r.ci
	layout, err := initrepo.New(ctx, r.options)
	if err != nil {
		return err
	}
	chosen, err := choosePolicy(cmd, layout, first)
	if err != nil {
		return err
	}
	report, err := layout.Write(ctx, chosen)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), report)
	return err
}
