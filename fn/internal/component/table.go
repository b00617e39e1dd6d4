// Package component turns the bases into a policy's objects. A component is a base
// and a row of the table below; the steps that build it are shared.
package component

import (
	"reflect"

	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// table is in the order of building. The scheduler follows the device plugin,
// whose flags it must agree with, and the agent is told about all the others.
var table = []*component{
	&driver, &ociRuntime, &mindIOTFT, &mindIOACP,
	&devicePlugin, &nodeD, &exporter,
	&clusterD, &trainer, &resilienceController,
	&volcanoScheduler, &volcanoControllers,
	&agent,
}

// component is a row of the table.
type component struct {
	name node.Component
	// base is the folder under bases/. It holds one workload, and is written for
	// release.Base with every default.
	base string
	// container is the name of the workload's main container.
	container string
	// section finds the component's settings in a policy.
	section func(*policy.Spec) section
	// perPool is true for a DaemonSet that each pool has its own copy of.
	perPool bool
	// alone is true where two pods must never run on one node.
	alone bool
	// program is the vendor's program in the main container; nil for one of ours.
	program *release.Program
	// health is the program's health endpoint, in the releases that have one.
	health health
	// changes is how other releases differ from the base.
	changes []change
	// defaultTag replaces the rule that the default image's tag follows spec.release.
	defaultTag func(release.Version) string
	// shape turns the section's own settings into flags, variables and mounts. The
	// user's flags, commandSpec, env and volumes are applied after it.
	shape func(*build)
	// follow adapts the pod to its final command line, which is nil if it could not be read.
	follow func(*build)
	// describe tells the agent what it must know of a pool's build.
	describe func(*build, *node.Pool)
}

// section is the parts of a component's settings that the shared steps read.
type section struct {
	// whole is the section itself, less what matters even when it is off.
	whole reflect.Value
	policy.Workload
	flags map[string]string
	log   *policy.LogRotate
	// initImages names the init containers whose image has a field of its own. Any
	// other takes the main container's image, or ours if that is what the base has.
	initImages []initImage
	// retired is the section's resources under their retired name, retiredName.
	retired     policy.Resources
	retiredName string
	// off is true if something other than managed switches the component off.
	off bool
}

type initImage struct {
	container, field string
	spec             policy.Image
}

func (s section) managed() bool { return s.IsManaged() && !s.off }

// programSection describes a section that embeds policy.Program.
func programSection[T any](whole T, program policy.Program, initImages ...initImage) section {
	return section{whole: reflect.ValueOf(whole), Workload: program.Workload, flags: program.Flags, log: &program.LogRotate, initImages: initImages}
}

// change is what a span of releases needs beyond the base, or does without.
type change struct {
	span release.Span
	// volcano is true if the span is of Volcano's versions.
	volcano bool
	apply   func(*build)
}

func from(version string, apply func(*build)) change {
	return change{span: release.From(version), apply: apply}
}

func before(version string, apply func(*build)) change {
	return change{span: release.Before(version), apply: apply}
}

func inVolcano(span release.Span, apply func(*build)) change {
	return change{span: span, volcano: true, apply: apply}
}
