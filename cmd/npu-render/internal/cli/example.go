package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/example"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

func newExample() *cobra.Command {
	var wish example.Wish
	cmd := &cobra.Command{
		Use:   "example POLICY",
		Short: "Print a workload that a policy's stack will run",
		Long: `Print a workload for one pool, with the scheduler, queue, gang size, runtime class,
layout, tolerations and resource that the stack needs. Comments say why each is there.
It runs npu-smi; put your own image and command in its place.

On a pool that shares its cards, --cards counts what the pool offers: slices, AI cores,
shares or percent. A count that the layout forbids is refused, with those that it allows.`,
		Example: `  npu-render example policy.yaml --kind pod | kubectl apply -f -
  npu-render example policy.yaml --pool train --kind ascendjob --nodes 2 --cards 8 > job.yaml
  npu-render example policy.yaml --pool infer --kind deployment --resource huawei.com/Ascend310P-2c`,
		Args: onePolicy,
	}
	flags := cmd.Flags()
	kind := choice.Add(cmd, "kind", "the kind of workload", example.Kinds()...)
	flags.StringVar(&wish.Pool, "pool", "", "the pool, if the policy has several")
	flags.IntVar(&wish.Nodes, "nodes", 1, "the number of pods, each on a node of its own")
	flags.IntVar(&wish.Cards, "cards", 0, "the cards of each pod (default: the fewest, or whole nodes for training on several)")
	flags.StringVar(&wish.Resource, "resource", "", "the resource, for a pool that offers several (default: a slice, if it has any)")
	flags.StringVar((*string)(&wish.Chip), "chip", "", "the chip, for a pool that names none (default: the commonest that it can have)")
	flags.StringVar(&wish.Image, "image", "", "the image (default: one that the pool's nodes have already)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case wish.Nodes < 1:
			return exit.Usagef("--nodes must be 1 or more")
		case flags.Changed("cards") && wish.Cards < 1:
			return exit.Usagef("--cards must be 1 or more")
		case wish.Chip != "" && !slices.Contains(node.Chips(), wish.Chip):
			return exit.Usagef("--chip must be one of %s", node.Chips())
		}
		source, err := policyfile.Open(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		rendered := fn.Render(source.Document, nil)
		if rendered.Findings.HasErrors() {
			return new(renderer).report(cmd, source, rendered.Findings)
		}
		wish.Kind = *kind
		manifest, err := example.Write(rendered.Stack, wish)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(manifest)
		}
		return err
	}
	return cmd
}
