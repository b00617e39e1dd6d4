package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/mindio"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// keeper holds the flags of the commands that keep a step in order.
type keeper struct {
	*options
	once       bool
	interval   time.Duration
	statusFile string
	// annotation is a downward API file; a change to it starts a pass.
	annotation string
	// hostFile, if set, is a file of the host whose change starts a pass too.
	hostFile string
}

func newKeeper(common *options, command *cobra.Command) *keeper {
	k := &keeper{options: common}
	common.dryRunFlag(command)
	command.Flags().BoolVar(&k.once, "once", false, "make one pass; exit 0 if the step is ready")
	command.Flags().DurationVar(&k.interval, "interval", 5*time.Minute, "how often to check the host again")
	command.Flags().StringVar(&k.statusFile, "status-file", "", "where to keep the outcome for npu-setup ready")
	return k
}

func (k *keeper) annotated() string {
	data, _ := os.ReadFile(k.annotation) // No file is no annotation.
	return strings.TrimSpace(string(data))
}

func (k *keeper) keep(command *cobra.Command, component node.Component, pass step.Func) error {
	h, err := k.host(command)
	if err != nil {
		return err
	}
	if k.interval < time.Second {
		return exit.Usagef("--interval must be at least 1s")
	}
	s := step.Step{Host: h, Component: component, Pass: pass}
	if k.dryRun {
		outcome := s.Converge(command.Context())
		fmt.Fprintln(h.Plan, outcome.String())
		if outcome.State == node.StepFailed || outcome.State == node.StepUnsupported {
			return exit.ErrReported
		}
		return nil
	}
	s.Report = k.reporter(h)
	if k.once {
		if !s.Converge(command.Context()).Ready() {
			return exit.ErrReported
		}
		return nil
	}
	// The status file's volume outlives the container and a reboot, so it may hold an old outcome.
	if err := os.Remove(k.statusFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	watched := []string{k.annotation}
	if k.hostFile != "" {
		watched = append(watched, h.Local(k.hostFile))
	}
	s.Keep(command.Context(), k.interval, watched...)
	return nil
}

// reporter logs each new outcome, and keeps it in the status file.
func (k *keeper) reporter(h host.Host) func(step.Outcome) {
	var last step.Outcome
	return func(outcome step.Outcome) {
		log := h.Log.Warn
		switch {
		case outcome == last:
			h.Log.Debug(outcome.String())
			return
		case outcome.State == node.StepFailed:
			log = h.Log.Error
		case outcome.Ready() || outcome.State == node.StepInProgress:
			log = h.Log.Info
		}
		log(outcome.String())
		if k.statusFile != "" {
			if err := host.WriteAtomically(k.statusFile, strings.NewReader(outcome.String()), 0o644, nil); err != nil {
				h.Log.Error("could not write the status file", "error", err)
				_ = os.Remove(k.statusFile) // An old Ready must not stand.
				return
			}
		}
		last = outcome
	}
}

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
