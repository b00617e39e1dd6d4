package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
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
