package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initpolicy"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

func newInit() *cobra.Command {
	options := initpolicy.Defaults()
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Print a first policy",
		Long: `Print a short, commented policy for a chip, a MindCluster release and a Kubernetes
distribution, with the newest Volcano that the release ships, and with the retired and
optional components off. The policy is checked first, and its warnings go to standard error.`,
		Example: `  npu-render init --agent-image registry.example.com/npu-agent:v1 > policy.yaml
  npu-render init --mirror registry.example.com/npu > policy.yaml
  npu-render init --chip 310P --distribution k3s --release v7.3.0`,
		Args: cobra.NoArgs,
	}
	chips := []string{string(options.Chip)}
	for _, chip := range node.Chips() {
		if chip != options.Chip {
			chips = append(chips, string(chip))
		}
	}
	chip := choice.Add(cmd, "chip", "the nodes' chip family", chips...)
	distribution := choice.Add(cmd, "distribution", "the Kubernetes distribution", initpolicy.Distributions()...)
	flags := cmd.Flags()
	flags.StringVar(&options.Release, "release", "",
		"the MindCluster release (default "+fn.NewestRelease().Name+", the newest that is confirmed)")
	flags.StringVar(&options.DriverVersion, "driver-version", "",
		"the driver to install (default: one that the vendor pairs with the release, else none)")
	flags.StringVar(&options.KubernetesVersion, "kubernetes-version", "", "the cluster's version, such as 1.30")
	flags.StringVar(&options.AgentImage, "agent-image", "", "the npu-agent image that you have pushed")
	flags.StringVar(&options.Mirror, "mirror", "", "the registry, with an optional path, that is to hold every image")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Chip, options.Distribution = node.Chip(*chip), *distribution
		text, err := initpolicy.Policy(options)
		if err != nil {
			return exit.With(exit.Usage, err)
		}
		// The text is not in a file yet, so the findings name no place.
		doc := policy.Decode("", []byte(text))
		doc.Text = nil
		findings := fn.Render(doc, nil).Findings
		if i := slices.IndexFunc(findings, func(f policy.Finding) bool { return f.Severity == policy.Error }); i >= 0 {
			return exit.Usagef("the flags give no valid policy: %s", findings[i])
		}
		// The policy remarks on its own findings. Its warnings are printed too, but not its notes.
		text += initpolicy.Remarks(findings)
		findings = slices.DeleteFunc(findings, func(f policy.Finding) bool { return f.Severity == policy.Info })
		if err := new(renderer).report(cmd, kustomization.Source{Document: doc}, findings); err != nil {
			return err
		}
		_, err = io.WriteString(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}
