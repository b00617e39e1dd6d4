package gitops

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Objects holds objects by "Kind/namespace/name".
type Objects map[string]*unstructured.Unstructured

// Parse reads a YAML stream, which must hold only objects, each of them once.
func (u *User) Parse(stream string) Objects {
	u.t.Helper()
	objects := Objects{}
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(stream))
	for {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		u.Must(err)
		if object == nil {
			continue
		}
		id := fmt.Sprintf("%s/%s/%s", object.GetKind(), object.GetNamespace(), object.GetName())
		if objects[id] != nil {
			u.t.Fatalf("%s is there twice", id)
		}
		objects[id] = object
	}
}

// SameAsRender checks that got is exactly what "npu-render render" makes of policy.
func (u *User) SameAsRender(policy string, got Objects) {
	u.t.Helper()
	want := u.Parse(u.Run("npu-render render " + policy))
	if len(want) == 0 {
		u.t.Fatalf("%s renders nothing", policy)
	}
	if !reflect.DeepEqual(want, got) { // Much faster than Diff on the CRDs.
		u.t.Errorf("the objects differ from those of %s (-render +host):\n%.4000s", policy, cmp.Diff(want, got))
	}
}
