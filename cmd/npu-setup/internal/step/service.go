package step

import (
	"context"
	"os"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// JobComponents are the components that have jobs.
var JobComponents = []node.Component{node.Driver, node.OCIRuntime}

// service is how the host runs a component's job.
func service(component node.Component) host.Service {
	return host.Service{
		Name: "npu-setup-" + strings.ToLower(string(component)),
		Argv: hostrecord.JobCommand(component),
		// Huawei's installer leaves work in the background.
		KeepChildren: component == node.Driver,
	}
}

func (r *Run) unit() string { return service(r.component).Name }

// repair is the command with which root does the job, on a node where no pod can.
func (r *Run) repair() string { return strings.Join(hostrecord.JobCommand(r.component), " ") }

// installService gives the host what it needs to do the job with no pod: this program, and a unit that runs it at boot.
func (r *Run) installService() error {
	if Checksum(r.Local(hostrecord.ProgramPath)) != Checksum("/proc/self/exe") {
		if err := CopySelf(r.Local(hostrecord.ProgramPath)); err != nil {
			return err
		}
	}
	return r.DetachAtBoot(service(r.component))
}

// relaunch starts a job that has died. An earlier release may have left it, with its own program and no unit for the boot.
func (r *Run) relaunch(ctx context.Context) error {
	if err := r.installService(); err != nil {
		r.Log.Warn("the job goes on with the program and the units that the host has", "error", err)
	}
	return r.Detach(ctx, service(r.component))
}

// dropIdleUnits deletes the boot units of the components that have no job. One that stays does no harm, as it finds nothing to do.
func (r *Run) dropIdleUnits() {
	for _, component := range JobComponents {
		if r.DryRun() || r.HasJob(component) {
			continue
		}
		if err := r.CancelAtBoot(service(component).Name); err != nil {
			r.Log.Warn("could not delete the boot unit of a job that has ended", "error", err)
		}
	}
}

// CopySelf copies the running program to a local path.
func CopySelf(local string) error {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	return host.WriteAtomically(local, self, 0o755, nil)
}
