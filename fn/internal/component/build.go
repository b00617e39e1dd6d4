package component

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
)

// build is one component being built for one pool.
type build struct {
	*component
	*transform.Workload
	stack *Stack
	pool  pool.Pool
	// spec is the policy as it applies to the pool, and settings the component's part of it.
	spec     *policy.Spec
	settings section
	found    *finding.Collector

	objects []object.Object
	needs   []need
	// release and volcano are what the main image holds. tagged is false if its tag
	// does not say, so that they are a guess.
	release, volcano release.Version
	tagged           bool
	// settingFlags gives the field behind each flag that a setting has changed from its default.
	settingFlags map[string]settingFlag
	// logValues is logRotate as MindCluster's flags spell it; nil for a section without it.
	logValues map[logSetting]string
	// baseCommand is the program that the base runs.
	baseCommand string
	// line is the final command line of a vendor's program, if it could be read.
	line *cmdline.Line
}

// steps is the pipeline. What we generate comes before what the user lays over it.
var steps = []func(*build){
	(*build).images,
	(*build).releaseChanges,
	(*build).logFlags,
	(*build).healthFlags,
	func(b *build) { b.run(b.shape) },
	(*build).commandLine,
	(*build).env,
	(*build).readCommandLine,
	(*build).healthProbe,
	func(b *build) { b.run(b.follow) },
	(*build).volumes,
	(*build).resources,
	(*build).probes,
	(*build).searchPaths,
	(*build).placement,
	(*build).rollout,
	(*build).metadata,
}

func (s *Stack) build(c *component, p pool.Pool, found *finding.Collector) *build {
	b := &build{
		component: c, stack: s, pool: p, spec: p.Spec, settings: c.section(p.Spec), found: found,
		release: s.release, volcano: release.BaseVolcano, settingFlags: map[string]settingFlag{},
	}
	b.include(c.base)
	b.Workload = transform.Find(b.objects, c.container)
	b.baseCommand = b.Main.Command[0]
	for _, step := range steps {
		step(b)
	}
	return b
}

func (b *build) run(hook func(*build)) {
	if hook != nil {
		hook(b)
	}
}

// include adds a base's objects, and returns them.
func (b *build) include(base string) []object.Object {
	objects := object.Load(base)
	transform.Namespace(objects, baseNamespace, b.spec.Namespace)
	b.objects = append(b.objects, objects...)
	return objects
}

func (b *build) need(needs ...need) { b.needs = append(b.needs, needs...) }

func (b *build) releaseChanges() {
	for _, c := range b.changes {
		if c.volcano && c.span.Has(b.volcano) || !c.volcano && c.span.Has(b.release) {
			c.apply(b)
		}
	}
}

// allow sets the verbs of one resource in the component's ClusterRole, such as
// "batch.volcano.sh", "jobs", "get list". No verbs takes the resource away.
func (b *build) allow(group, resource, verbs string) {
	transform.Verbs(object.Find[*rbacv1.ClusterRole](b.objects), group, resource, strings.Fields(verbs)...)
}

// at returns the place of a field of the component's section, such as
// "flags[port]": in the pool if the pool sets it, else cluster-wide.
func (b *build) at(path string) *field.Path {
	return b.within(strings.TrimSuffix(string(b.name)+"."+path, "."))
}

// within is at for a path from the top of the spec or pool.
func (b *build) within(path string) *field.Path {
	if b.pool.Path != nil && b.stack.doc.Has(b.pool.Path.Child(path).String()) {
		return b.pool.Path.Child(path)
	}
	return field.NewPath("spec", path)
}
