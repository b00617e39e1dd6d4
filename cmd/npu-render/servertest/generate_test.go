package servertest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/npu-render/npu-render/fn/policy"
)

// tree is a JSON object. The generator cannot fill Go structs, which would drop
// the zero values that users can write.
type tree = map[string]any

// generator makes values of any type: mostly plausible, so that one hostile
// value in them is what decides.
type generator struct{ *rand.Rand }

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) chance(p float64) bool { return g.Float64() < p }

func either[T any](g generator, good, bad []T) T {
	if g.chance(0.12) {
		return pick(g, bad)
	}
	return pick(g, good)
}

// member is a field as JSON has it.
type member struct {
	owner, name string
	reflect.StructField
}

func members(t reflect.Type) []member {
	var all []member
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			all = append(all, member{t.Name(), name, field})
		} else if field.Anonymous {
			all = append(all, members(field.Type)...)
		}
	}
	return all
}

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func (g generator) word(t reflect.Type, m member) string {
	if values, ok := m.Tag.Lookup("enum"); ok {
		return pick(g, strings.Split(values, ","))
	}
	for _, key := range []string{m.owner + "." + m.name, t.Name(), strings.Replace(m.name, "podAnnotations", "annotations", 1)} {
		if good := words[key]; good != nil {
			return either(g, good, hostile)
		}
	}
	return either(g, plainWords, hostile)
}

func (g generator) value(t reflect.Type, m member) any {
	switch t = deref(t); {
	case t == reflect.TypeFor[resource.Quantity]():
		return either(g, quantities, oddQuantities)
	case t == reflect.TypeFor[intstr.IntOrString]():
		return pick(g, []any{0, 1, either(g, plainNumbers, hostileNumbers), either(g, split("http 0% 25% 100%"), hostile)})
	case t.Kind() == reflect.String:
		return g.word(t, m)
	case t.Kind() == reflect.Bool:
		return g.chance(0.5)
	case t == reflect.TypeFor[[]byte]():
		return []byte(g.word(t, m))
	case t.Kind() == reflect.Slice:
		list := []any{}
		for range pick(g, []int{0, 1, 1, 1, 1, 1, 2, 2}) {
			list = append(list, g.value(t.Elem(), m))
		}
		return list
	case t.Kind() == reflect.Map:
		entries := tree{}
		for range 1 + g.IntN(2) {
			entries[g.word(t.Key(), m)] = g.value(t.Elem(), member{})
		}
		return entries
	case t.Kind() == reflect.Struct:
		return g.object(t)
	}
	return either(g, plainNumbers, hostileNumbers)
}

// unions are the types that take one of their fields.
var unions = split("VolumeSource VolumeProjection ProbeHandler LifecycleHandler EnvVarSource")

func (g generator) object(t reflect.Type) tree {
	object := tree{}
	all := members(t)
	var choices []member
	for _, m := range all {
		usual := !strings.Contains(m.Tag.Get("json"), ",omit") || slices.Contains(split("name image key values command secretName"), m.name)
		if slices.Contains(unions, m.owner) {
			choices = append(choices, m)
			continue
		}
		takenAsUsual := usual && g.chance(0.93)
		if takenAsUsual || g.chance(min(0.4, 1.5/float64(len(all)))) {
			object[m.name] = g.value(m.Type, m)
		}
	}
	if t == reflect.TypeFor[corev1.Volume]() && g.chance(0.95) {
		common := split("hostPath emptyDir secret configMap downwardAPI projected nfs csi ephemeral persistentVolumeClaim")
		choices = slices.DeleteFunc(choices, func(m member) bool { return !slices.Contains(common, m.name) })
	}
	for range min(len(choices), either(g, []int{1}, []int{0, 2})) {
		m := pick(g, choices)
		object[m.name] = g.value(m.Type, m)
	}
	return object
}

// set gives a value to one field somewhere below a section of the policy.
func (g generator) set(section tree, t reflect.Type) {
	m := pick(g, slices.DeleteFunc(members(t), func(m member) bool {
		return slices.Contains(split("vnpu dra inferOperator rdmaDevicePlugin patches ignoreWarnings flags digests"), m.name)
	}))
	switch {
	case m.name == "pools":
		pool := tree{"name": either(g, split("a default"), hostile)}
		if pool["name"] != "default" {
			pool["nodeSelector"] = tree{"rack": "a"}
		}
		g.set(pool, m.Type.Elem())
		section[m.name] = []any{pool}
	case m.Type.Kind() == reflect.Struct && m.Type.PkgPath() == t.PkgPath():
		inner, _ := section[m.name].(tree)
		if inner == nil {
			inner = tree{}
		}
		g.set(inner, m.Type)
		section[m.name] = inner
	default:
		section[m.name] = g.value(m.Type, m)
	}
}

// operation is one step of a JSON patch, somewhere below content.
func (g generator) operation(path string, content tree, t reflect.Type) tree {
	all := slices.DeleteFunc(members(t), func(m member) bool {
		namesTheKind := path == "" && m.owner == "TypeMeta"
		return m.name == "status" || namesTheKind
	})
	present := slices.DeleteFunc(slices.Clone(all), func(m member) bool { return content[m.name] == nil })
	m := pick(g, all)
	if len(present) > 0 && g.chance(0.55) {
		m = pick(g, present)
	}
	// Most of what can go wrong in a workload is in its pod and its containers.
	for _, inner := range present {
		intoPod := slices.Contains(split("spec template"), inner.name) && g.chance(0.8)
		intoContainers := inner.name == "containers" && g.chance(0.35)
		if intoPod || intoContainers {
			m = inner
		}
	}
	path, t = path+"/"+m.name, deref(m.Type)
	switch current := content[m.name].(type) {
	case tree:
		if t.Kind() == reflect.Struct {
			return g.operation(path, current, t)
		}
	case []any:
		if len(current) == 0 || g.chance(0.3) {
			return tree{"op": "add", "path": path + "/-", "value": g.value(t.Elem(), m)}
		}
		i := g.IntN(len(current))
		if entry, ok := current[i].(tree); ok {
			return g.operation(fmt.Sprintf("%s/%d", path, i), entry, t.Elem())
		}
	}
	if content[m.name] != nil && g.chance(0.15) {
		return tree{"op": "remove", "path": path}
	}
	return tree{"op": "add", "path": path, "value": g.value(t, m)}
}

// change makes an operation on one of the targets, which are of kinds that client-go knows.
func (g generator) change(targets []*unstructured.Unstructured) (target *unstructured.Unstructured, operation tree, err error) {
	target = pick(g, targets)
	// Half of the patches are for workloads, and roles would crowd out the rest.
	kind := pick(g, split("DaemonSet DaemonSet DaemonSet DaemonSet DaemonSet Deployment Deployment Deployment "+
		"Service Service NetworkPolicy RuntimeClass any any any any"))
	for kind != "any" && target.GetKind() != kind {
		target = pick(g, targets)
	}
	typed, err := scheme.Scheme.New(target.GroupVersionKind())
	if err != nil {
		return nil, nil, err
	}
	return target, g.operation("", target.Object, reflect.TypeOf(typed).Elem()), nil
}

func patchOn(target *unstructured.Unstructured, text []byte) tree {
	return tree{"patch": string(text), "target": tree{"kind": target.GetKind(), "name": target.GetName()}}
}

// patch writes a change as a JSON patch or as a strategic merge patch.
func (g generator) patch(targets []*unstructured.Unstructured) (tree, error) {
	target, operation, err := g.change(targets)
	if err != nil {
		return nil, err
	}
	var patch any = []tree{operation}
	// A change that is in no list can also be a strategic merge patch.
	if path := fmt.Sprint(operation["path"]); !strings.ContainsAny(path, "-0123456789") && g.chance(0.4) {
		patch = operation["value"]
		for _, name := range slices.Backward(strings.Split(path, "/")[1:]) {
			patch = tree{name: patch}
		}
	}
	text, err := json.Marshal(patch)
	return patchOn(target, text), err
}

func baseSpec() tree {
	return tree{"kubernetesVersion": "1.34", "driver": tree{"version": "25.5.0"}}
}

func policyText(spec tree) ([]byte, error) {
	return json.Marshal(tree{"apiVersion": policy.APIVersion, "kind": policy.Kind, "spec": spec})
}

func (g generator) policy(targets []*unstructured.Unstructured) ([]byte, error) {
	spec := baseSpec()
	if g.chance(0.5) {
		patch, err := g.patch(targets)
		if err != nil {
			return nil, err
		}
		spec["patches"] = []any{patch}
	} else {
		for range 1 + g.IntN(2) {
			g.set(spec, reflect.TypeFor[policy.Spec]())
		}
	}
	return policyText(spec)
}
