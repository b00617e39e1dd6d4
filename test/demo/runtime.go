package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/simulation"
)

// tick is how often a stand-in looks at its surroundings, and installTime how long a driver's installer takes.
const tick, installTime = 300 * time.Millisecond, 2 * time.Second

// runtime runs a node's agent and the pod of kubectl npu test. It stands in for
// npu-setup in the driver pod, and lets the command "false" fail.
type runtime struct {
	*simulation.AgentRuntime
	failed *failures
	// installed is the version of the node's driver. One driver pod runs at a time.
	installed string
}

func isDriver(c corev1.Container) bool { return len(c.Command) == 2 && c.Command[1] == "driver" }

func isFalse(c corev1.Container) bool { return slices.Equal(c.Command, []string{"false"}) }

func (r *runtime) Runs(pod *corev1.Pod, c corev1.Container) bool {
	return isDriver(c) || isFalse(c) || simulation.IsNodeTest(pod) || r.AgentRuntime.Runs(pod, c)
}

func (r *runtime) Run(ctx context.Context, c *simulation.Container) (exit int, err error) {
	switch {
	case isFalse(c.Spec):
		return 1, nil
	case simulation.IsNodeTest(c.Pod):
		return simulation.NodeTest{}.Run(ctx, r.Host, c)
	case isDriver(c.Spec):
		return 0, r.playSetup(ctx, c)
	}
	return r.AgentRuntime.Run(ctx, c)
}

// playSetup reports as npu-setup does, and changes the driver's version once that is approved.
func (r *runtime) playSetup(ctx context.Context, c *simulation.Container) error {
	desired := c.Variable("DRIVER_VERSION")
	approvalFile := r.Host.Path(c.OnHost(c.Flag("--approval-file")))
	record := func(state node.StepState, message string) error {
		step := hostrecord.Step{Step: node.Step{State: state, Message: message, Version: desired}, Installed: r.installed}
		text, err := json.Marshal(hostrecord.Record{Version: hostrecord.Version, Steps: map[node.Component]hostrecord.Step{node.Driver: step}})
		r.Host.File(hostrecord.Path, string(text))
		return errors.Join(err, r.failed.err)
	}
	if r.installed != desired {
		pending := "driver " + r.installed + " is installed; approve " + desired + " with kubectl npu upgrade"
		if err := record(node.StepUpgradePending, pending); err != nil {
			return err
		}
		if err := wait.PollUntilContextCancel(ctx, tick, true, func(context.Context) (bool, error) {
			approval, err := os.ReadFile(approvalFile)
			return node.ParseApproval(string(approval)).Version == desired, err
		}); err != nil {
			return err
		}
		if err := record(node.StepInProgress, "install driver "+desired); err != nil {
			return err
		}
		time.Sleep(installTime)
		r.installed = desired
		r.Host.Driver(desired)
	}
	if err := record(node.StepReady, "driver "+desired+" works"); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
