package cli

import (
	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/images"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

func newImages() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "images POLICY",
		Short: "List the images and driver packages that a policy needs",
		Long: `List the images of every pod and of spec.tests, or the driver packages of every pool.
It lists them whatever spec.images.requireDigests says, so that they can be pinned.

  text      each image as it is before mirroring, one a line
  crane     each image and its place in spec.images.mirror, for crane copy;
            standard error names one that is in no registry
  skopeo    the same, for skopeo copy
  packages  the driver and firmware files of each pool, for every chip and
            architecture that the pool does not rule out
  json      images and packages together`,
		Example: `  npu-render images policy.yaml
  npu-render images --format crane policy.yaml | xargs -L1 crane copy
  npu-render images --format skopeo policy.yaml | xargs -L1 skopeo copy --all --preserve-digests
  npu-render images --format packages policy.yaml`,
		Args: onePolicy,
	}
	r.addStrict(cmd)
	format := choice.Add(cmd, "format", "what to list", images.Formats()...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source, err := policyfile.Open(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		result := renderUnpinned(source.Document)
		if err := r.report(cmd, source, result.Findings); err != nil {
			return err
		}
		return images.Write(cmd.OutOrStdout(), cmd.ErrOrStderr(), *format, result)
	}
	return cmd
}

// renderUnpinned renders a policy whose images may still lack the digests that it requires.
func renderUnpinned(doc *policy.Document) fn.Result {
	unpinned := *doc
	if doc.Policy != nil {
		unpinned.Policy = new(*doc.Policy)
		unpinned.Policy.Spec.Images.RequireDigests = false
	}
	return fn.Render(&unpinned, nil)
}
