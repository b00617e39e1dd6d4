package driver

import (
	"context"
	"fmt"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// rebootIfApproved ends the boot that the approval names, if the install of the approved driver has asked for
// that. The next boot has another id, so an approval that is left behind reboots nothing.
func (s Settings) rebootIfApproved(ctx context.Context, r *step.Run, assessed step.Outcome) step.Outcome {
	approved := ascend.SameDriverVersion(s.Approved.Version, s.Version) && s.Approved.RebootFrom == r.Entry.RebootFrom
	if assessed.State != node.StepRebootRequired || !approved {
		r.Entry.Rebooting = false
		return assessed
	}
	if !r.Entry.Rebooting {
		if err := reboot(ctx, r); err != nil {
			r.Entry.Rebooting = false
			return step.Ended(node.StepRebootRequired, "driver %s is installed, and its reboot is approved; %v", s.Version, err)
		}
	}
	return step.Ended(node.StepRebootRequired, "driver %s is installed, and the node is rebooting; if it stays up, do that by hand", s.Version)
}

// reboot saves the record first, since the shutdown may end this process at any moment.
func reboot(ctx context.Context, r *step.Run) error {
	if r.HasJob(node.OCIRuntime) {
		return step.Waitf("the reboot waits for the runtime's job on the host")
	}
	if err := checkIdle(r.Host, "the reboot"); err != nil {
		return err
	}
	r.Entry.Rebooting = true
	if err := r.Save(); err != nil {
		return err
	}
	if err := r.Reboot(ctx); err != nil {
		return fmt.Errorf("%w; reboot the node by hand", err)
	}
	return nil
}
