package build

import (
	"reflect"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

// Row says how one component is built. The catalogue says whether each pool has a copy of it,
// and whether a policy must ask for it.
type Row struct {
	Name catalog.Name
	// Base is the folder under bases/. It is written for release.Base, with every default.
	Base string
	// Section finds the component's settings in a policy.
	Section func(*policy.Spec) Section
	// InPool, if set, says which pools get the component, in place of its section's managed.
	InPool func(pool.Pool) bool
	// Group, if set, must be on as well.
	Group *Group
	// Workloads lists every workload of the base. The first is the main one.
	Workloads []Workload
	// Configure fits the objects of a base that has no workload to the policy. Its Draft has no pod.
	Configure func(in Input, draft *Draft)
	// PoolConfigMaps names the ConfigMaps of the base of which each pool gets a copy.
	PoolConfigMaps []string
	Needs          Needs
	Requires       []Requirement
	Conflicts      []Conflict
	// Check reports how the component fits the others. It runs once all are built, and
	// only if this one is rendered. It runs again on what the patches leave.
	Check func(stack View, found *finding.Collector)
}

// Group is several components that one setting switches together.
type Group struct {
	On func(*policy.Spec) bool
	// UsersOwn is true if a group that is off is run by the user, so that it still meets
	// a Requirement.
	UsersOwn bool
	// Unused, if set, reports whether the group is off in every pool. Validation then notes its
	// unused settings once, and its rows do not repeat that.
	Unused func(*policy.Spec) bool
}

// Requirement is a component without which another is of little use. It draws a warning.
type Requirement struct {
	Component catalog.Name
	// Otherwise completes the sentence "without one, ...".
	Otherwise string
	// When, if set, limits the requirement to some policies.
	When func(*policy.Spec) bool
}

// Conflict is a component that must not serve the same nodes as another. It is an error.
type Conflict struct {
	Component catalog.Name
	// Because says what would go wrong.
	Because string
}

// Workload says how one DaemonSet, Deployment or Job of a base is built.
type Workload struct {
	// Container is the name of its main container, which no other workload of the base has.
	Container string
	// Section and Path give the workload settings of its own. Without them the main
	// workload takes the row's section, and any other only what that says of whole pods.
	Section func(*policy.Spec) Section
	Path    string
	Dialect Dialect
	// Health is the program's health endpoint, in the releases that have one.
	Health Health
	// OnePerNode is true where two of its pods must never run on one node.
	OnePerNode bool
	// JobVolumes names the volumes whose host directory a job mounts too, by its path.
	JobVolumes []string
	// HandedVolumes names the volumes whose host directory the program hands to jobs by its path, so that it never moves.
	HandedVolumes []string
	// KeepsHostPaths is true if the program hands its host directories to jobs by their paths, so that they never move.
	KeepsHostPaths bool
	// DefaultImage, unless it returns "", replaces the base's main image.
	DefaultImage func(Input) string
	// Forked reports whether a policy runs someone else's build of the program, whose tags name no release of MindCluster.
	Forked func(*policy.Spec) bool
	// DefaultTag replaces the rule that the default image's tag follows spec.release.
	DefaultTag func(release.Version) string
	Variants   []Variant
	// Configure turns the section's own fields into flags, variables and mounts. The
	// user's flags, commandSpec, env and volumes are applied after it.
	Configure func(in Input, draft *Draft, found *finding.Collector)
	// FitToCommandLine adapts the pod to its final command line.
	FitToCommandLine func(in Input, line CommandLine, draft *Draft, found *finding.Collector)
}

// Variant is how a workload differs from its base where its image is within both spans.
// Rights that differ are in the base's rights.yaml.
type Variant struct {
	MindCluster, Volcano release.Span
	// Include names a further base.
	Include string
	Needs   Needs
	Edit    func(in Input, draft *Draft)
}

// Section is the parts of a component's settings that the engine reads.
type Section struct {
	// Whole is the section itself, less the fields that matter even when it is off.
	Whole reflect.Value
	policy.Workload
	// SwitchName is the field that Managed stands for, if that is not managed.
	SwitchName string

	Flags map[string]string
	Log   *policy.LogRotate
	// InitImages names the init containers whose image has a field of its own. Any other
	// takes the main container's image, or ours if that is what the base has.
	InitImages []InitImage
	// RetiredResources is what the section says under RetiredName, an old name of resources.
	RetiredResources policy.Resources
	RetiredName      string

	// absent is true if the policy has no place for any of these settings.
	absent bool
}

// InitImage is the field that names one init container's image.
type InitImage struct {
	Container, Field string
	Spec             policy.Image
}

// WorkloadSection describes a section that embeds policy.Workload.
func WorkloadSection[T any](whole T, workload policy.Workload, initImages ...InitImage) Section {
	return Section{Whole: reflect.ValueOf(whole), Workload: workload, InitImages: initImages}
}

// NoSection is for a component that is derived from other settings, and has none of its own.
func NoSection() Section { return Section{Whole: reflect.ValueOf(struct{}{}), absent: true} }

// ProgramSection describes a section that embeds policy.Program.
func ProgramSection[T any](whole T, program policy.Program, initImages ...InitImage) Section {
	section := WorkloadSection(whole, program.Workload, initImages...)
	section.Flags, section.Log = program.Flags, &program.LogRotate
	return section
}

// ExtraSection describes the section of one of MindCluster's optional programs.
func ExtraSection(extra policy.Extra) Section {
	section := WorkloadSection(extra, extra.Child)
	section.Flags, section.Log = extra.Flags, &extra.LogRotate
	return section
}

// forWholePods leaves out what is meant for the main workload's own program.
func (s Section) forWholePods() Section {
	return Section{InitImages: s.InitImages, Workload: policy.Workload{
		ImageSpec: policy.Image{ImagePullPolicy: s.ImageSpec.ImagePullPolicy, ImagePullSecrets: s.ImageSpec.ImagePullSecrets},
		Env:       s.Env, Placement: s.Placement, Affinity: s.Affinity, PriorityClassName: s.PriorityClassName,
		UpdateStrategy: s.UpdateStrategy, TerminationGracePeriodSeconds: s.TerminationGracePeriodSeconds,
		PodLabels: s.PodLabels, PodAnnotations: s.PodAnnotations,
	}}
}

// path is the section's place below the spec or a pool.
func (r *Row) path() string { return string(r.Name) }

func (r *Row) perPool() bool { return catalog.RoleOf(r.Name).PerPool() }

func (r *Row) groupIsOff(spec *policy.Spec) bool { return r.Group != nil && !r.Group.On(spec) }

// isManaged reports whether a policy, as it applies to one pool, asks for the component.
func (r *Row) isManaged(p pool.Pool) bool {
	if r.groupIsOff(p.Spec) {
		return false
	}
	if r.InPool != nil {
		return r.InPool(p)
	}
	if managed := r.Section(p.Spec).Managed; managed != nil {
		return *managed
	}
	component, _ := catalog.Find(r.Name)
	return !component.OptIn
}
