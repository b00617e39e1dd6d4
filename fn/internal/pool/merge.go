package pool

import (
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/fields"
)

// overridable lists the sections of the spec that a pool has too.
var overridable = slices.DeleteFunc(slices.Clone(fields.Declared(reflect.TypeFor[policy.Spec]())), func(section fields.Field) bool {
	_, inPool := reflect.TypeFor[policy.Pool]().FieldByName(section.Name)
	return !inPool
})

// Inherited returns a spec with nothing but the sections that every pool starts from.
func Inherited(spec *policy.Spec) (inherited policy.Spec) {
	for _, section := range overridable {
		sectionOf(&inherited, section).Set(sectionOf(spec, section))
	}
	return inherited
}

func sectionOf(spec *policy.Spec, section fields.Field) reflect.Value {
	return reflect.ValueOf(spec).Elem().FieldByIndex(section.Index)
}

// merged returns a copy of spec with a pool's sections laid over it. It
// shares what it does not change, so neither may be written to.
func merged(spec *policy.Spec, p policy.Pool) *policy.Spec {
	m := merger{named: p.Name != node.DefaultPool}
	result, overrides := *spec, p.Overrides()
	for _, section := range overridable {
		m.merge(sectionOf(&result, section), sectionOf(overrides, section), "")
	}
	// The classes select one driver, so every pool's plugin has its name.
	result.DRA.DriverName = spec.DRA.DriverName
	return &result
}

type merger struct {
	// named is false for the default pool.
	named bool
}

// merge lays over on base. Structs and maps are merged by key, lists as their merge
// tag says, and anything else that over sets replaces what base has.
func (m merger) merge(base, over reflect.Value, listKey string) {
	switch {
	case base.Kind() == reflect.Struct:
		m.dropSuperseded(base, over)
		for _, f := range fields.Declared(base.Type()) {
			m.merge(base.FieldByIndex(f.Index), over.FieldByIndex(f.Index), f.Merge)
		}
	case over.IsZero():
	case base.Kind() == reflect.Map:
		both := reflect.MakeMap(base.Type())
		for _, source := range []reflect.Value{base, over} {
			for key, value := range source.Seq2() {
				both.SetMapIndex(key, value)
			}
		}
		base.Set(both)
	case listKey != "":
		base.Set(mergeLists(base, over, listKey))
	default:
		base.Set(over)
	}
}

func mergeLists(base, over reflect.Value, key string) reflect.Value {
	both := reflect.AppendSlice(reflect.Zero(base.Type()), base)
	if key == fields.MergeAppend {
		return reflect.AppendSlice(both, over)
	}
	places := map[string]int{}
	for i := base.Len() - 1; i >= 0; i-- {
		places[base.Index(i).FieldByName(key).String()] = i
	}
	for _, entry := range over.Seq2() {
		name := entry.FieldByName(key).String()
		if i, has := places[name]; has {
			both.Index(i).Set(entry)
		} else {
			places[name] = both.Len()
			both = reflect.Append(both, entry)
		}
	}
	return both
}

// dropSuperseded drops the inherited settings that no longer apply beside the pool's own:
// for example the tag, where the pool's repository is a whole reference.
func (m merger) dropSuperseded(base, over reflect.Value) {
	if flags := base.FieldByName("Flags"); flags.IsValid() && over.FieldByName("CommandSpec").Interface().(policy.Command).IsSet() {
		flags.SetZero()
	}
	switch inherited := base.Addr().Interface().(type) {
	case *policy.Image:
		repository := over.Interface().(policy.Image).Repository
		if strings.ContainsAny(path.Base(repository), ":@") {
			inherited.Registry, inherited.Tag = "", ""
		}
		if namesRegistry(repository) {
			inherited.Registry = ""
		}
	case *policy.Command:
		if over.Interface().(policy.Command).IsSet() {
			*inherited = policy.Command{}
		}
	case *policy.Workload:
		if m.named || len(over.Interface().(policy.Workload).SelectorLabels) > 0 {
			inherited.SelectorLabels = nil
		}
	case *policy.Driver:
		own := DriverVersion(over.Interface().(policy.Driver))
		if own != "" && !ascend.SameDriverVersion(own, DriverVersion(*inherited)) {
			inherited.Packages = nil
		}
		if own != "" && own != DriverVersion(*inherited) {
			inherited.Version = ""
			inherited.Env = slices.DeleteFunc(slices.Clone(inherited.Env), isDriverVersion)
		}
	}
}

func namesRegistry(repository string) bool {
	first, _, nested := strings.Cut(repository, "/")
	isAddress := first == "localhost" || strings.ContainsAny(first, ".:")
	return nested && isAddress
}

func isDriverVersion(variable corev1.EnvVar) bool {
	return variable.Name == ascend.DriverVersionVariable
}

// DriverVersion returns the version that a driver section asks for, in either of its ways.
func DriverVersion(driver policy.Driver) string {
	if i := slices.IndexFunc(driver.Env, isDriverVersion); driver.Version == "" && i >= 0 {
		return driver.Env[i].Value
	}
	return driver.Version
}
