// Package object holds the Kubernetes objects that are being rendered: it loads
// them from the bases, and seals them into hashed, ordered YAML.
package object

import (
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	strictjson "sigs.k8s.io/json"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Object is an object in its Go type, such as *appsv1.DaemonSet.
type Object = kinds.Object

// Opaque is an object whose Go type would be a heavy import: a CRD, or one of
// the Prometheus operator's.
type Opaque struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage `json:"spec,omitempty"`
	// specYAML, if set, is the text of the spec, with its key.
	specYAML []byte
}

// FromJSON decodes an object. A field that its kind does not have is an error.
func FromJSON(data []byte) (Object, error) {
	var meta metav1.TypeMeta
	if err := json.Unmarshal(data, &meta); err != nil {
		return nil, err
	}
	kind, known := kinds.Find(meta.GroupVersionKind().GroupKind())
	if !known {
		return nil, fmt.Errorf("the kind %q of %s is not one that is rendered", meta.Kind, meta.APIVersion)
	}
	var o Object = &Opaque{}
	if kind.New != nil {
		o = kind.New()
	}
	unknown, err := strictjson.UnmarshalStrict(data, o)
	return o, errors.Join(append(unknown, err)...)
}

// All returns the objects of a Go type.
func All[T Object](objects []Object) []T {
	var all []T
	for _, o := range objects {
		if typed, ok := o.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// Find returns the first object of a Go type, or nil.
func Find[T Object](objects []Object) (first T) {
	if all := All[T](objects); len(all) > 0 {
		return all[0]
	}
	return first
}

// Merge returns base with the entries of each of more, later ones winning. It may change base.
func Merge[M ~map[K]V, K comparable, V any](base M, more ...M) M {
	for _, m := range more {
		for key, value := range m {
			if base == nil {
				base = M{}
			}
			base[key] = value
		}
	}
	return base
}

// Annotate sets one annotation.
func Annotate(o metav1.Object, key, value string) {
	o.SetAnnotations(Merge(o.GetAnnotations(), map[string]string{key: value}))
}
