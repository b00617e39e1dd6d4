package cli

import (
	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/nodetemplate"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/report"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

func newNodeTemplate() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "node-template POLICY",
		Short: "Print what a new node of a pool must register with",
		Long: `Print a pool's labels, taints, startup taints, requirements and NPU resources.

  kubelet             a configuration drop-in, with the --node-labels value in a comment
  karpenter           a NodePool for the node class that --node-class names
  cluster-autoscaler  a node group's tags, for the provider that --cloud-provider names
  json                the facts themselves, for other provisioners

Flags and fields follow the policy's kubernetesVersion.`,
		Example: `  npu-render node-template policy.yaml --pool train > 50-npu.conf
  npu-render node-template policy.yaml --pool train --format karpenter --node-class karpenter.k8s.aws/EC2NodeClass/npu`,
		Args: onePolicy,
	}
	r.addStrict(cmd)
	pool := cmd.Flags().String("pool", node.DefaultPool, "the pool")
	className := cmd.Flags().String("node-class", "", "Karpenter's node class, as GROUP/KIND/NAME")
	provider := choice.Add(cmd, "cloud-provider", "cluster-autoscaler's provider", nodetemplate.AWS, nodetemplate.HuaweiCloud)
	format := choice.Add(cmd, "format", "what to print", "kubelet", "karpenter", "cluster-autoscaler", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		class, err := nodetemplate.ParseNodeClass(*className)
		switch {
		case *format == "karpenter" && err != nil:
			return exit.Usagef("--node-class: %w", err)
		case *format != "karpenter" && *className != "":
			return exit.Usagef("--node-class is for --format karpenter")
		case *format != "cluster-autoscaler" && cmd.Flags().Changed("cloud-provider"):
			return exit.Usagef("--cloud-provider is for --format cluster-autoscaler")
		}
		source, err := policyfile.Open(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		result := fn.Render(source.Document, nil)
		if err := r.report(cmd, source, result.Findings); err != nil {
			return err
		}
		template, err := nodetemplate.Of(result, source.Policy.Spec.KubernetesVersion, *pool)
		if err != nil {
			return err
		}
		var text []byte
		switch *format {
		case "json":
			return report.WriteJSON(cmd.OutOrStdout(), template)
		case "karpenter":
			text, err = template.Karpenter(class)
		case "cluster-autoscaler":
			text, err = template.ClusterAutoscaler(*provider)
		default:
			text, err = template.Kubelet()
		}
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	}
	return cmd
}
