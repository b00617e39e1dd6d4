package build

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// component is one row, built for one pool.
type component struct {
	row      *Row
	pool     pool.Pool
	loadBase func(name string) []object.Object
	objects  []object.Object
	// own lists those of objects that are not shared with other pools.
	own       []ownObject
	workloads []*Built
	needs     []Needs
}

type ownObject struct {
	object.Object
	// origin is the section that the object comes from.
	origin *field.Path
}

func (t Table) buildComponent(row *Row, in Input, p pool.Pool, found *finding.Collector) *component {
	in.Pool, in.Spec, in.Settings = p, p.Spec, row.Section(p.Spec)
	c := &component{row: row, pool: p, loadBase: t.LoadBase, needs: []Needs{row.Needs}}
	c.include(row.Base)
	if len(row.Workloads) == 0 {
		row.Configure(in, &Draft{component: c})
		c.labelShared(row.Base)
		return c
	}
	main := transform.Find(c.objects, row.Workloads[0].Container)
	mainName, mainImage := main.GetName(), main.Main.Image

	for i := range row.Workloads {
		declared := &row.Workloads[i]
		draft, own := newDraft(c, declared.Container), in
		switch {
		case declared.Section != nil:
			own.Settings, own.sectionPath = declared.Section(p.Spec), declared.Path
		case i > 0:
			own.Settings = in.Settings.forWholePods()
			if draft.Main.Image == mainImage {
				own.Settings.ImageSpec = in.Settings.ImageSpec
			}
		}
		// The main workload is switched with the row.
		if i > 0 && !own.Settings.IsManaged() {
			c.drop(func(o object.Object) bool { return o == draft.Object })
			noteUnused(own.Settings, own.At(""), found)
			continue
		}
		c.workloads = append(c.workloads, t.buildWorkload(draft, declared, own, found))
		c.own = append(c.own, ownObject{draft.Object, own.At("")})
	}
	applyRights(c.objects, row.Base, c.main().Versions)
	c.labelShared(mainName)
	c.separateConfigMaps()
	return c
}

func (c *component) labelShared(app string) {
	for _, o := range c.sharedByPools() {
		o.SetLabels(object.Merge(o.GetLabels(), componentLabels(c.row.Name, app)))
	}
}

// main returns nil for a component without workloads.
func (c *component) main() *Built {
	if len(c.workloads) == 0 {
		return nil
	}
	return c.workloads[0]
}

// include adds a base's objects, and returns them.
func (c *component) include(base string) []object.Object {
	objects := c.loadBase(base)
	transform.Namespace(objects, kinds.BaseNamespace, c.pool.Spec.Namespace)
	c.objects = append(c.objects, objects...)
	return objects
}

func (c *component) drop(matches func(object.Object) bool) {
	c.objects = slices.DeleteFunc(c.objects, matches)
}

// sharedByPools returns the objects that are rendered once, however many pools have the component.
func (c *component) sharedByPools() []object.Object {
	return slices.DeleteFunc(slices.Clone(c.objects), func(o object.Object) bool {
		return slices.ContainsFunc(c.own, func(own ownObject) bool { return own.Object == o })
	})
}

// separateConfigMaps makes the row's PoolConfigMaps this pool's own, and points its pods at them.
func (c *component) separateConfigMaps() {
	for _, configMap := range object.All[*corev1.ConfigMap](c.objects) {
		if !slices.Contains(c.row.PoolConfigMaps, configMap.Name) {
			continue
		}
		name := c.pool.Suffixed(configMap.Name)
		for _, built := range c.workloads {
			built.workload.RenameConfigMap(configMap.Name, name)
		}
		configMap.Name = name
		configMap.Labels[node.LabelPool] = c.pool.Name
		c.own = append(c.own, ownObject{configMap, c.main().At("")})
	}
}
