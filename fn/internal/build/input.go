package build

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

// Input is what one workload is built from, for one pool. Steps and rows only read it.
type Input struct {
	Component catalog.Name
	Pool      pool.Pool
	// Spec is the policy as it applies to the pool, and Settings the workload's part of it.
	Spec     *policy.Spec
	Settings Section
	Versions Versions
	// Stack shows the rows that come before this one.
	Stack View

	doc         *policy.Document
	sectionPath string
}

// Versions is what a workload's main image holds.
type Versions struct {
	MindCluster, Volcano release.Version
	// FromTag is false if the image's tag does not say, so that they are a guess.
	FromTag bool
}

// At returns the place of a field of the workload's section, such as "flags[port]": in
// the pool if the pool sets it, else cluster-wide.
func (in Input) At(path string) *field.Path {
	return in.AtTop(strings.TrimSuffix(in.sectionPath+"."+path, "."))
}

// AtTop is At for a path from the top of the spec or pool.
func (in Input) AtTop(path string) *field.Path {
	if in.Pool.Path != nil && in.doc.Has(in.Pool.Path.Child(path).String()) {
		return in.Pool.Path.Child(path)
	}
	return field.NewPath("spec", path)
}

// adviseSetting returns advice that names a setting of the workload's section, if it has a section.
func (in Input) adviseSetting(format string, args ...any) string {
	if in.Settings.absent {
		return "Leave the workload as it is rendered. It has no settings of its own."
	}
	return fmt.Sprintf(format, args...)
}

// Built is a finished workload, as other rows may see it. It offers no way to change the workload.
type Built struct {
	Input
	Line     CommandLine
	workload *transform.Workload
	declared *Workload
}

// Image returns the main container's image.
func (b *Built) Image() string { return b.workload.Main.Image }

// ImageOf returns the image of a container or init container, or "" if a patch has removed it.
func (b *Built) ImageOf(container string) string {
	if c := b.workload.Container(container); c != nil {
		return c.Image
	}
	return ""
}

// Namespace returns the workload's namespace.
func (b *Built) Namespace() string { return b.workload.GetNamespace() }

// Pod returns a copy of the workload's pod, for reading.
func (b *Built) Pod() *transform.Workload { return b.workload.CopyOfPod() }

// Env returns the value of one of the main container's variables, or "".
func (b *Built) Env(name string) string {
	if i := slices.IndexFunc(b.workload.Main.Env, func(v corev1.EnvVar) bool { return v.Name == name }); i >= 0 {
		return b.workload.Main.Env[i].Value
	}
	return ""
}

// View shows the main workloads of the components that are rendered.
type View struct {
	// Spec is the cluster-wide policy.
	Spec *policy.Spec
	// Release and Volcano are the versions of its default images.
	Release, Volcano release.Version
	Pools            []pool.Pool

	components []rendered
	unpatched  *View
}

// rendered is a component with its main workloads.
type rendered struct {
	name catalog.Name
	// clusterWide is built from the cluster-wide settings alone, even if no pool has just those.
	clusterWide *Built
	all         []*Built
	copies      []*component
	// objects are those that its pools share, and own the rest.
	objects, own []object.Object
}

func (r rendered) configMaps() []*corev1.ConfigMap {
	return object.All[*corev1.ConfigMap](slices.Concat(r.objects, r.own))
}

func (v View) find(name catalog.Name) rendered {
	if i := slices.IndexFunc(v.components, func(c rendered) bool { return c.name == name }); i >= 0 {
		return v.components[i]
	}
	return rendered{}
}

// Components lists the components, in the order of their rows.
func (v View) Components() []catalog.Name {
	names := make([]catalog.Name, len(v.components))
	for i, c := range v.components {
		names[i] = c.name
	}
	return names
}

// Has reports whether a component is rendered, for any pool.
func (v View) Has(name catalog.Name) bool { return len(v.find(name).copies) > 0 }

// ClusterWide returns a component as the cluster-wide settings make it, or nil if it is not rendered.
func (v View) ClusterWide(name catalog.Name) *Built { return v.find(name).clusterWide }

// All returns a component once for each pool that has it, or once if it is not a pool's.
func (v View) All(name catalog.Name) []*Built { return v.find(name).all }

// In returns a pool's copy of a component, or nil if it has none.
func (v View) In(name catalog.Name, pool string) *Built {
	all := v.All(name)
	// The copies are in the order of the pools, which is by name.
	if i, found := slices.BinarySearchFunc(all, pool, func(b *Built, pool string) int { return strings.Compare(b.Pool.Name, pool) }); found {
		return all[i]
	}
	return nil
}

// Unpatched returns the stack as it is before the patches.
func (v View) Unpatched() View {
	if v.unpatched != nil {
		return *v.unpatched
	}
	return v
}

// Copy returns a copy of the first of a component's shared objects that has the Go type T, or nil.
func Copy[T interface {
	object.Object
	DeepCopy() T
}](v View, name catalog.Name) T {
	return object.Find[T](v.find(name).objects).DeepCopy()
}

// Objects returns the objects that a component's pools share, for reading.
func (v View) Objects(name catalog.Name) []object.Object { return v.find(name).objects }

// MountedFile returns the text of a file that a workload mounts from one of its component's ConfigMaps.
// isOurs is false if the file comes from any other volume, or none. A file that the ConfigMap lacks is empty.
func (v View) MountedFile(b *Built, file string) (text string, isOurs bool) {
	name, key := b.workload.ConfigMapKeyOf(file)
	for _, configMap := range v.find(b.Component).configMaps() {
		if configMap.Name == name {
			return configMap.Data[key], true
		}
	}
	return "", false
}

// ConfigMapOf returns the data of the ConfigMap that a workload's pool has of one in its base. It is nil if that is not rendered.
func (v View) ConfigMapOf(b *Built, nameInBase string) map[string]string {
	for _, configMap := range v.find(b.Component).configMaps() {
		name := nameInBase
		if _, isPools := configMap.Labels[node.LabelPool]; isPools {
			name = b.Pool.Suffixed(nameInBase)
		}
		if configMap.Name == name {
			return configMap.Data
		}
	}
	return nil
}

// IsPatched reports whether the view shows what the patches have left.
func (v View) IsPatched() bool { return v.unpatched != nil }
