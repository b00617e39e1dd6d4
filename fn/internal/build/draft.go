package build

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
)

// Draft is all that a row may change: one workload, and its own component's other objects.
type Draft struct {
	*transform.Workload
	component *component
	// fieldFlags gives the field behind each flag that a setting has changed from its default.
	fieldFlags map[string]fieldFlag
	// strategyIsFixed is true if the section's updateStrategy does not apply.
	strategyIsFixed bool
	// baseProgram is the program that the base runs.
	baseProgram string
}

// fieldFlag is a field of the section, and the value that it gives its flag.
type fieldFlag struct {
	field, value string
}

func newDraft(c *component, container string) *Draft {
	d := &Draft{Workload: transform.Find(c.objects, container), component: c, fieldFlags: map[string]fieldFlag{}}
	d.baseProgram = d.Program()
	return d
}

// RunsBaseProgram reports whether the main container still runs the program that the base names.
func (d *Draft) RunsBaseProgram() bool { return d.Program() == d.baseProgram }

// Objects returns the component's objects.
func (d *Draft) Objects() []object.Object { return d.component.objects }

// Include adds a base's objects to the component, and returns them.
func (d *Draft) Include(base string) []object.Object { return d.component.include(base) }

// Add adds an object to the component.
func (d *Draft) Add(o object.Object) { d.component.objects = append(d.component.objects, o) }

// DropObjects removes the component's objects of a name.
func (d *Draft) DropObjects(name string) {
	d.component.drop(func(o object.Object) bool { return o.GetName() == name })
}

// FixStrategy sets an update strategy that the section's own does not replace.
func (d *Draft) FixStrategy(strategy appsv1.DaemonSetUpdateStrategy) {
	d.Strategy(strategy)
	d.strategyIsFixed = true
}

// SetFlag sets a generated flag to text that must reach the program as it is.
func (d *Draft) SetFlag(name, value string) { d.Flag(name, cmdline.Escape(value)) }

// SetFlagFor sets the flag that a field of the section stands for. If that changes the
// base's arguments, the field is not at its default, and is passed to NoteFlagFor.
func (d *Draft) SetFlagFor(field, name, value string) {
	before := slices.Clone(d.Main.Args)
	d.SetFlag(name, value)
	if !slices.Equal(before, d.Main.Args) {
		d.NoteFlagFor(field, name, value)
	}
}

// NoteFlagFor records that a field asks for a flag's value, so that a command line
// which overrides it draws a finding.
func (d *Draft) NoteFlagFor(field, name, value string) { d.fieldFlags[name] = fieldFlag{field, value} }
