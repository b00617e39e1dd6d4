package cli

import (
	"context"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/cardlayout"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

func sharingCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:     "sharing",
		Short:   "Cut or share the chips as a layout says; on a node that offers cards, only when approved",
		Example: "  npu-setup sharing --host-root=/ --layout=static=2xvir04_3c@0,1 --dry-run",
		Args:    cobra.NoArgs,
	}
	k := newKeeper(common, command)
	k.hostFile = hostrecord.LayoutPath // An install of the driver deletes it.
	var settings cardlayout.Settings
	flags := command.Flags()
	layout := required(command, "layout", "none, dynamic, soft, shared=COUNT, or static=COUNTxTEMPLATE[@CHIP,...][+...]")
	chip := flags.String("chip", "", "the family of chips that the layout is for, such as 310P; a host with another is refused")
	flags.StringVar(&k.annotation, "approval-file", "", "a file with the layout that this host may change to: that of --layout, or none")
	flags.StringVar(&settings.DriverDir, "driver-path", ascend.DriverDir, "the driver's directory on the host")
	flags.StringVar(&settings.DevicePluginDir, "device-plugin-dir", "/var/lib/kubelet/device-plugins",
		"the kubelet's directory for device plugins")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if *layout == "" {
			return exit.Usagef("--layout is empty; none gives whole cards")
		}
		if settings.Layout, err = sharing.Parse(*layout); err != nil {
			return exit.Usagef("--layout: %w", err)
		}
		settings.Chip = ascend.Chip(*chip)
		if settings.Chip != "" && !slices.Contains(ascend.Chips(), settings.Chip) {
			return exit.Usagef("--chip %q is none of %v", *chip, ascend.Chips())
		}
		if !path.IsAbs(settings.DriverDir) || !path.IsAbs(settings.DevicePluginDir) {
			return exit.Usagef("--driver-path and --device-plugin-dir must be absolute")
		}
		return k.keep(command, catalog.Sharing, func(ctx context.Context, r *step.Run) (step.Outcome, error) {
			settings.Approval, settings.SMI = k.annotated(), r.Run
			return settings.Pass(ctx, r)
		})
	}
	return command
}
