package cardlayout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const pluginDir = "/var/lib/kubelet/device-plugins"

// server is a host tree with a driver, whose npu-smi runs in this process.
type server struct {
	*hosttree.Host
	t     *testing.T
	chips smi.Host
	// family is the pool's, and approval the pod's annotation.
	family   ascend.Chip
	approval string
	// sets lists the commands that were to change the chips.
	sets []string
	// before, if set, sees each command first. Its error is all that the command then gives.
	before func(command string) error
	// stop ends the running pass as a kill would: nothing more is saved.
	stop context.CancelFunc
}

func newServer(t *testing.T, family ascend.Chip, cards int) *server {
	return withDriver(t, hosttree.New(t).Cards(family, cards))
}

func withDriver(t *testing.T, tree *hosttree.Host) *server {
	tree.Driver("25.5.0").Devices().File(ascend.ManagerDevice, "")
	return &server{Host: tree, t: t, chips: smi.Host(tree.Root)}
}

func (s *server) npuSMI(ctx context.Context, c host.Command) (string, error) {
	command := strings.Join(c.Argv[1:], " ")
	if s.before != nil {
		if err := s.before(command); err != nil {
			return "", err
		}
	}
	if ctx.Err() != nil || command == "info -m" {
		return "", ctx.Err()
	}
	if c.Argv[1] == "set" {
		s.sets = append(s.sets, command)
	}
	var output strings.Builder
	if exit := s.chips.Run(c.Argv[1:], strings.NewReader(c.Input), &output); exit != 0 {
		return output.String(), fmt.Errorf("npu-smi: %w", &exec.ExitError{})
	}
	return output.String(), nil
}

// byHand runs a command of npu-smi as an administrator would.
func (s *server) byHand(command string) {
	s.t.Helper()
	var output strings.Builder
	if exit := s.chips.Run(strings.Fields(command), strings.NewReader("Y"), &output); exit != 0 {
		s.t.Fatalf("npu-smi %s: %s", command, &output)
	}
}

func (s *server) host() host.Host { return host.Host{Root: s.Root, Log: slog.New(slog.DiscardHandler)} }

func (s *server) run(h host.Host, text string) step.Outcome {
	s.t.Helper()
	layout, err := sharing.Parse(text)
	testtool.Must(s.t, err)
	var ctx context.Context
	ctx, s.stop = context.WithCancel(s.t.Context())
	defer s.stop()
	settings := Settings{Layout: layout, Approval: s.approval, Chip: s.family, DevicePluginDir: pluginDir, SMI: s.npuSMI}
	return step.Step{Host: h, Component: catalog.Sharing, Pass: settings.Pass}.Converge(ctx)
}

// pass makes one pass for a layout, which must end in that state with a message that has every phrase.
func (s *server) pass(layout string, state node.StepState, phrases ...string) string {
	s.t.Helper()
	outcome := s.run(s.host(), layout)
	if outcome.State != state {
		s.t.Fatalf("%s: want %s, got %s", layout, state, outcome)
	}
	testtool.Contains(s.t, outcome.Message, phrases...)
	return outcome.Message
}

// approve gives an approval for one pass, and withdraws it in a second.
func (s *server) approve(layout string, state node.StepState, phrases ...string) {
	s.t.Helper()
	s.approval = layout
	s.pass(layout, state, phrases...)
	s.approval = ""
	s.run(s.host(), layout)
}

// holds compares all that the chips have beyond a new driver's settings.
func (s *server) holds(want ...string) {
	s.t.Helper()
	if diff := cmp.Diff(want, s.chips.Describe(), cmpopts.EquateEmpty()); diff != "" {
		s.t.Fatalf("the chips (-want +got):\n%s", diff)
	}
}

// starts fails unless the device plugin of that layout, and no other, may start. With "", none may.
func (s *server) starts(layout string) {
	s.t.Helper()
	text, _ := os.ReadFile(s.Path(hostrecord.LayoutPath))
	if got := strings.TrimSuffix(string(text), "\n"); got != layout {
		s.t.Fatalf("the layout file has %q, not %q", got, layout)
	}
	if installed := s.entry().Installed; layout != "" && installed != layout {
		s.t.Fatalf("the record has %q, not %q", installed, layout)
	}
}

func (s *server) entry() hostrecord.Step {
	s.t.Helper()
	record, err := hostrecord.Read(s.Root)
	testtool.Must(s.t, err)
	return record.Steps[catalog.Sharing]
}

// changesNothing fails if some work runs a command that changes a chip.
func (s *server) changesNothing(work func()) {
	s.t.Helper()
	s.sets = nil
	work()
	if len(s.sets) > 0 {
		s.t.Fatalf("it ran npu-smi %q", s.sets)
	}
}

// boot does not have the driver restore anything yet.
func (s *server) boot() {
	s.t.Helper()
	testtool.Must(s.t, errors.Join(s.chips.LoadDriver(), os.RemoveAll(s.Path(hostrecord.LayoutPath))))
}

func (s *server) delete(hostPath string) { testtool.Must(s.t, os.RemoveAll(s.Path(hostPath))) }

// hold starts a process that has the driver open.
func (s *server) hold(name string) (release func()) {
	dir := fmt.Sprint("/proc/", 1000+len(name))
	s.File(dir+"/comm", name+"\n").File(dir+"/status", "Uid:\t0\t0\t0\t0\n").Symlink(dir+"/fd/3", ascend.ManagerDevice)
	return func() { s.delete(dir) }
}

// remove must succeed, and returns what it leaves.
func (s *server) remove() string {
	s.t.Helper()
	left, err := Remove(s.t.Context(), s.host(), s.npuSMI)
	testtool.Must(s.t, err)
	s.starts("")
	if entry := s.entry(); entry.State != "" {
		s.t.Errorf("the record keeps %+v", entry)
	}
	return strings.Join(left, "\n")
}
