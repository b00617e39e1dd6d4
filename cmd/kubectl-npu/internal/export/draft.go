package export

import (
	"bytes"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/fields"
)

// clusterWide stands for the sections of the spec itself, where a pool's name is expected.
const clusterWide = ""

// draft is a policy that is being written.
type draft struct {
	policy.Spec
	patches []objectPatch
}

// defaults is a policy that sets nothing.
func defaults() policy.Spec {
	return policy.Decode("", []byte("{apiVersion: "+policy.APIVersion+", kind: "+policy.Kind+", spec: {}}")).Policy.Spec
}

// unless returns the zero value in place of a default.
func unless[T comparable](value, byDefault T) (written T) {
	if value != byDefault {
		written = value
	}
	return written
}

func (d *draft) encode() ([]byte, error) {
	for _, patch := range d.patches {
		d.Patches = append(d.Patches, patch.asPolicy())
	}
	whole := policy.NPUClusterPolicy{APIVersion: policy.APIVersion, Kind: policy.Kind, Spec: d.Spec}
	whole.Metadata.Name = "cluster"
	return policy.Encode(&whole)
}

// withoutSchema cuts a CRD's text after its metadata. The rest is thousands of lines that no setting changes.
func withoutSchema(object fn.Object) []byte {
	if object.Kind != kinds.CRD.Kind {
		return object.YAML
	}
	head, _, _ := bytes.Cut(object.YAML, []byte("\nspec:\n"))
	return head
}

// pool returns a pool, which it adds if need be.
func (d *draft) pool(name string) *policy.Pool {
	i := slices.IndexFunc(d.Pools, func(p policy.Pool) bool { return p.Name == name })
	if i < 0 {
		i, d.Pools = len(d.Pools), append(d.Pools, policy.Pool{Name: name})
	}
	return &d.Pools[i]
}

// scope is the spec or one of its pools.
type scope struct {
	*draft
	// Pool is clusterWide for the spec.
	Pool string
}

func (s scope) nodes() *policy.NodeSections {
	if s.Pool == clusterWide {
		return &s.NodeSections
	}
	return &s.pool(s.Pool).NodeSections
}

// field returns the field at a path such as "nodeD.logRotate.maxAge". It is not valid if there is none.
func (s scope) field(path string) reflect.Value {
	value := reflect.ValueOf(&s.Spec).Elem()
	if s.Pool != clusterWide {
		value = reflect.ValueOf(s.pool(s.Pool)).Elem()
	}
	for key := range strings.SplitSeq(path, ".") {
		found, has := fields.Find(value.Type(), key)
		if !has {
			return reflect.Value{}
		}
		value = value.FieldByIndex(found.Index)
	}
	return value
}

// hasField says whether a policy has a field.
func hasField(path string) bool { return scope{draft: &draft{}}.field(path).IsValid() }

// fieldOf returns a field of a component's section, which must have it. A section's key is its component's name.
func fieldOf[T any](s scope, component node.Component, path string) *T {
	return s.field(string(component) + "." + path).Addr().Interface().(*T)
}

// editWorkload changes the fields that sections share. A section that has only some of them takes the change of just those.
func (s scope) editWorkload(component node.Component, change func(*policy.Workload)) {
	var whole policy.Workload
	shared, section := reflect.ValueOf(&whole).Elem(), s.field(string(component))
	eachField := func(visit func(shared, own reflect.Value)) {
		for _, f := range fields.Of(shared.Type()) {
			if own, has := fields.Find(section.Type(), f.Key); has {
				visit(shared.FieldByIndex(f.Index), section.FieldByIndex(own.Index))
			}
		}
	}
	eachField(func(shared, own reflect.Value) { shared.Set(own) })
	change(&whole)
	eachField(func(shared, own reflect.Value) { own.Set(shared) })
}

// setText sets a field that holds text, a number or a switch. It leaves the field alone if text is none of its values.
func setText(field reflect.Value, text string) {
	switch field := field.Addr().Interface().(type) {
	case *string:
		*field = text
	case *int32:
		if n, err := strconv.ParseInt(text, 0, 32); err == nil {
			*field = int32(n)
		}
	case **bool:
		if on, err := strconv.ParseBool(text); err == nil {
			*field = &on
		}
	case **int32:
		if n, err := strconv.ParseInt(text, 0, 32); err == nil {
			*field = new(int32(n))
		}
	}
}

func put[K comparable, V any, M ~map[K]V](into *M, key K, value V) {
	if *into == nil {
		*into = M{}
	}
	(*into)[key] = value
}
