package cli

import (
	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/images"
)

func newImages() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "images POLICY",
		Short: "List the images and driver packages that a policy needs",
		Long: `List the images of every pod, or the driver packages of every pool.

  text      each image as it is before mirroring, one a line
  crane     each image and its place in spec.images.mirror, for crane copy;
            standard error names one that is in no registry, such as our own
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
		result, err := r.render(cmd, args[0])
		if err != nil {
			return err
		}
		return images.Write(cmd.OutOrStdout(), cmd.ErrOrStderr(), *format, result)
	}
	return cmd
}
