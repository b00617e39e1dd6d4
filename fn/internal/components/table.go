// Package components holds a row for each component of the stack, and the rules that
// span several of them. Package build is the engine that reads the rows.
package components

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/policy"
)

// rows is in the order of building. The scheduler follows the device plugin, whose flags
// it must agree with, and the agent comes last, as it is told about all the others.
var rows = []*build.Row{
	&driver, &ociRuntime, &mindIOTFT, &mindIOACP,
	&devicePlugin, &sharingInstaller, &nodeD, &exporter, &rdmaDevicePlugin,
	&vnpuClientUpdate, &vnpuDevicePlugin, &vnpuExporter,
	&draKubeletPlugin, &draInstaller, &draDeviceClasses, &draWebhook,
	&clusterD, &trainer, &resilienceController, &inferOperator,
	&volcanoScheduler, &volcanoControllers, &volcanoAdmission,
	&agent,
}

// Build builds every managed component of a policy.
func Build(doc *policy.Document, pools []pool.Pool, found *finding.Collector) build.Stack {
	agentSettings := doc.Policy.Spec.Agent
	table := build.Table{
		Rows: rows, LoadBase: object.Load,
		OurImage: agentSettings.ImageSpec, OurImageAt: field.NewPath("spec", "agent", "imageSpec"),
		GateTaint: agentSettings.GateTaint, NeverSelects: neverSelects, Check: checkStack,
		PreparedHost: build.PreparedHost{
			In:    func(s *policy.Spec) bool { return !s.Driver.IsManaged() && !s.OCIRuntime.IsManaged() },
			Field: "ociRuntime.managed", Condition: "with driver and runtime unmanaged", Root: "/var/lib/mindx-dl",
		},
	}
	return table.Build(doc, pools, found)
}

func checkStack(stack build.View, found *finding.Collector) {
	checkReleases(stack, found)
	checkUnconfirmed(stack, found)
	checkVolcanoVersion(stack, found)
	checkAdmissionIsRendered(stack.Spec.Volcano, found)
	checkKubernetes(stack, found)
	checkAgentUnmanaged(stack, found)
	checkNetworkRequired(stack, found)
	checkUnused(stack, found)
	checkPoolSelectors(stack, found)
	checkGateTaint(stack.Spec, found)
	checkSharing(stack, found)
	checkSharingFlags(stack, found)
	checkSomePoolIsOn(stack, found)
	checkVNPUAndDRA(stack, found)
}

// The init containers that several bases have.
const (
	// ownerContainer hands host directories to the program's user.
	ownerContainer = "init-log-setup"
	// driverContainer waits for the driver's devices.
	driverContainer = "wait-for-driver"
	// payloadContainer runs in the image that holds what an installer installs.
	payloadContainer = "payload"
)

// nodeHealth is the health endpoint of a program that initialises the driver first, and so gets longer.
func nodeHealth(port int, delay int32) build.Health {
	return build.Health{Port: port, Path: "/", Delay: delay, Period: 15, Timeout: 5}
}

func controllerHealth(port int) build.Health {
	return build.Health{Port: port, Path: "/", Delay: 10, Period: 10, Timeout: 3}
}

// initImage says that a section's initImageSpec names one init container's image.
func initImage(container string, spec policy.Image) build.InitImage {
	return build.InitImage{Container: container, Field: "initImageSpec", Spec: spec}
}
