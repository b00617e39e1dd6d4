package cli

import (
	"cmp"
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/cardlayout"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/mindio"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// This file has the commands that each keep one step in order.

func driverCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:   "driver",
		Short: "Install the driver on a host that has none, and upgrade it when approved",
		Long: "Install the driver on a host that has none, and upgrade it when approved.\n\n" +
			ascend.DriverVersionVariable + " is the desired version. " + ascend.DriverSourceVariable + " is a host directory of packages.",
		Example: "  " + ascend.DriverVersionVariable + "=25.3.RC1 npu-setup driver --host-root=/ --dry-run",
		Args:    cobra.NoArgs,
	}
	k := newKeeper(common, command)
	var settings driver.Settings
	var packages []string
	flags := command.Flags()
	source := choice.Add(command, "source", "local downloads nothing; packages, only what --package names; auto, also prerequisites",
		string(driver.SourceAuto), string(driver.SourceLocal), string(driver.SourcePackages))
	flags.StringVar(&settings.Dir, "driver-path", ascend.DriverDir, "the driver's directory on the host")
	flags.StringArrayVar(&packages, "package", nil,
		`a package to download, as {"chip":…,"arch":…,"url":…,"sha256":…}; may be repeated`)
	flags.StringVar(&settings.Payload, "payload", "", "the directory that npu-setup stage has filled")
	flags.StringVar(&k.annotation, "approval-file", "",
		"a file with the version that this host may be upgraded to, and after it reboot=BOOT-ID if that boot may be ended")
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings.Version = strings.TrimSpace(os.Getenv(ascend.DriverVersionVariable))
		settings.HostPackages = os.Getenv(ascend.DriverSourceVariable)
		settings.Source, settings.Dir = driver.Source(*source), path.Clean(settings.Dir)
		if settings.Version == "" {
			return exit.Usagef("%s is not set", ascend.DriverVersionVariable)
		}
		if !path.IsAbs(settings.Dir) {
			return exit.Usagef("--driver-path must be absolute")
		}
		for i, text := range packages {
			p, err := driver.ParsePackage(text)
			if err != nil {
				return exit.Usagef("--package number %d: %w", i+1, err)
			}
			settings.Packages = append(settings.Packages, p)
		}
		return k.keep(command, node.Driver, func(ctx context.Context, r *step.Run) (step.Outcome, error) {
			settings.Approved = node.ParseApproval(k.annotated())
			return settings.Pass(ctx, r)
		})
	}
	return command
}

func restartFlag(command *cobra.Command) *string {
	return choice.Add(command, "restart", "when the engine may be restarted; idle is while no job holds an NPU",
		string(engine.RestartIdle), string(engine.RestartAlways), string(engine.RestartNever))
}

var handlerName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

func runtimeCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:     "runtime",
		Short:   "Install Ascend Docker Runtime and register it with containerd",
		Example: "  npu-setup runtime --host-root=/ --endpoint=unix:///run/containerd/containerd.sock --dry-run",
		Args:    cobra.NoArgs,
	}
	k := newKeeper(common, command)
	restart := restartFlag(command)
	var settings ociruntime.Settings
	var endpoint string
	flags := command.Flags()
	flags.StringVar(&settings.Handler, "handler", "ascend", "the handler's name, as in the RuntimeClass")
	flags.BoolVar(&settings.Default, "default", false, "also make it the engine's default")
	flags.StringVar(&settings.ConfigFile, "config-file", "", "containerd's configuration, if not the one it was started with")
	flags.StringVar(&endpoint, "endpoint", "", "the CRI endpoint; wins over --endpoint-file")
	flags.StringVar(&k.annotation, "endpoint-file", "", "a file in which the CRI endpoint will appear")
	flags.StringVar(&settings.Payload, "payload", "", "the directory that npu-setup stage has filled")
	command.MarkFlagsOneRequired("endpoint", "endpoint-file")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if !handlerName.MatchString(settings.Handler) || settings.Handler == "runc" {
			return exit.Usagef("--handler %q must be a DNS label other than runc", settings.Handler)
		}
		settings.Restart = engine.Restart(*restart)
		return k.keep(command, node.OCIRuntime, func(ctx context.Context, r *step.Run) (step.Outcome, error) {
			settings.Endpoint = cmp.Or(endpoint, k.annotated())
			return settings.Pass(ctx, r)
		})
	}
	return command
}

func mindioCommand(common *options) *cobra.Command {
	command := &cobra.Command{
		Use:       "mindio tft|acp",
		Short:     "Place MindIO's wheels on the host",
		ValidArgs: []string{"tft", "acp"},
		Args:      oneOf,
	}
	k := newKeeper(common, command)
	var settings mindio.Settings
	command.Flags().StringVar(&settings.Payload, "payload", "/tmp/mindio", "the image's directory of wheels")
	command.Flags().StringVar(&settings.Version, "version", "", "place only wheels of this version")
	command.RunE = func(command *cobra.Command, args []string) error {
		settings.Product = mindio.Products[args[0]]
		return k.keep(command, settings.Component, settings.Pass)
	}
	return command
}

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
