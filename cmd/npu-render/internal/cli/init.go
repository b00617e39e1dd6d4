package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initpolicy"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

func newInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR flux|argo-cd]",
		Short: "Lay out a GitOps repository, or print a first policy",
		Long: `Write a short, commented policy for a chip, a MindCluster release and a Kubernetes
distribution, with the newest Volcano that the release ships, and with the retired and
optional components off. The policy is checked first, and its warnings go to standard error.
One that only your choice of versions causes is silenced in the policy, with a comment.

Without DIR, print the policy. With DIR, write it there with its rendered folder and the
object for Flux or Argo CD, and put a CI job at the top of the repository. The repository's
address and branch, and the path to DIR, come from Git. Nothing is overwritten, and after
a failure nothing is left.

With --cluster, the policy is a base, and each cluster has a folder with a patch. Run
it again with another name to add a cluster.

With --policy, lay out a policy that you have, such as one from "kubectl npu export", and
keep its comments. A cluster that is added in this way has that policy, and not the base.`,
		Example: `  npu-render init npu flux
  npu-render init npu argo-cd --cluster east,west --ci gitlab
  npu-render init npu flux --policy exported.yaml
  npu-render init --agent-image registry.example.com/npu-agent:v1 > policy.yaml
  npu-render init --mirror registry.example.com/npu > policy.yaml
  npu-render init --chip 310P --distribution k3s --release v7.3.0`,
		Args: noneOrRepository,
	}
	first := addFirstPolicy(cmd)
	repository := addRepository(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return repository.layOut(cmd, args[0], args[1], first)
		}
		if name := firstGiven(repository.flags); name != "" {
			return exit.Usagef("--%s needs DIR, the directory to lay out", name)
		}
		text, err := first.text(cmd)
		if err != nil {
			return err
		}
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}

// firstGiven returns the name of a flag of the set that is on the command line, or "".
func firstGiven(flags *pflag.FlagSet) (name string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = flag.Name
		}
	})
	return name
}

// firstPolicy holds the flags that shape the policy.
type firstPolicy struct {
	flags              *pflag.FlagSet
	options            initpolicy.Options
	chip, distribution *string
}

func addFirstPolicy(cmd *cobra.Command) *firstPolicy {
	flags := pflag.NewFlagSet("policy", pflag.ContinueOnError)
	p := &firstPolicy{flags: flags, options: initpolicy.Defaults()}
	chips := []string{string(p.options.Chip)}
	for _, chip := range node.Chips() {
		if chip != p.options.Chip {
			chips = append(chips, string(chip))
		}
	}
	p.chip = choice.Add(cmd, "chip", "the nodes' chip family", chips...)
	p.distribution = choice.Add(cmd, "distribution", "the Kubernetes distribution", initpolicy.Distributions()...)
	flags.AddFlagSet(cmd.Flags())
	flags.StringVar(&p.options.Release, "release", "",
		"the MindCluster release (default "+fn.NewestRelease().Name+", the newest that is confirmed)")
	flags.StringVar(&p.options.DriverVersion, "driver-version", "",
		"the driver to install (default: one that the vendor pairs with the release, else none)")
	flags.StringVar(&p.options.KubernetesVersion, "kubernetes-version", "", "the cluster's version, such as 1.30")
	flags.StringVar(&p.options.AgentImage, "agent-image", "", `the npu-agent image that you have pushed (default: that of "make release")`)
	flags.StringVar(&p.options.Mirror, "mirror", "", "the registry, with an optional path, that is to hold every image")
	cmd.Flags().AddFlagSet(flags)
	return p
}

// text returns the policy, and prints its warnings.
func (p *firstPolicy) text(cmd *cobra.Command) (string, error) {
	p.options.Chip, p.options.Distribution = node.Chip(*p.chip), *p.distribution
	text, err := initpolicy.Policy(p.options)
	if err != nil {
		return "", exit.With(exit.Usage, err)
	}
	findings := checkUnsaved(text)
	if i := slices.IndexFunc(findings, func(f policy.Finding) bool { return f.Severity == policy.Error }); i >= 0 {
		return "", exit.Usagef("the flags give no valid policy: %s", findings[i])
	}
	remarks, accepted := initpolicy.Accept(findings)
	for _, f := range accepted {
		if f.Severity == policy.Warning {
			fmt.Fprintf(cmd.ErrOrStderr(), "note: %s. The policy accepts this, with %s in ignoreWarnings.\n", f.Message, f.Code)
		}
	}
	text += remarks
	warnings := slices.DeleteFunc(checkUnsaved(text), func(f policy.Finding) bool { return f.Severity == policy.Info })
	return text, new(renderer).report(cmd, kustomization.Source{Document: unsaved(text)}, warnings)
}

func checkUnsaved(text string) policy.Findings { return fn.Render(unsaved(text), nil).Findings }

// unsaved decodes a policy that is not in a file yet, so that its findings name no place.
func unsaved(text string) *policy.Document {
	doc := policy.Decode("", []byte(text))
	doc.Text = nil
	return doc
}
