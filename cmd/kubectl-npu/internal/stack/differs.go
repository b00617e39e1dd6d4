package stack

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

// Differs returns the path of the first field that live does not hold as
// rendered, or "". Fields that only live has are taken for the server's
// defaults, but an extra list item or node selector is a difference.
func Differs(rendered, live *kube.Object) string {
	return strings.TrimPrefix(differs("", rendered.Object, live.Object), ".")
}

// DiffersIn is Differs for one field, such as "spec.selector".
func DiffersIn(field string, rendered, live *kube.Object) bool {
	keys := strings.Split(field, ".")
	want, _, _ := unstructured.NestedFieldNoCopy(rendered.Object, keys...) // Absent is nil.
	got, _, _ := unstructured.NestedFieldNoCopy(live.Object, keys...)
	return differs("."+field, want, got) != ""
}

// The objects are of any kind, so this walks decoded JSON.
func differs(path string, want, got any) string {
	switch want := want.(type) {
	case nil:
		return ""
	case map[string]any:
		got, _ := got.(map[string]any)
		if strings.HasSuffix(path, ".nodeSelector") && len(got) != len(want) {
			return path
		}
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if field := path + "." + key; field == ".status" || field == ".apiVersion" {
				continue
			}
			if at := differs(path+"."+key, want[key], got[key]); at != "" {
				return at
			}
		}
		return ""
	case []any:
		got, _ := got.([]any)
		if len(got) != len(want) {
			return path
		}
		for i := range want {
			if at := differs(fmt.Sprintf("%s[%d]", path, i), want[i], got[i]); at != "" {
				return at
			}
		}
		return ""
	}
	if sameScalar(path, want, got) {
		return ""
	}
	return path
}

func sameScalar(path string, want, got any) bool {
	if got == nil {
		return reflect.ValueOf(want).IsZero() // The server leaves out false, 0 and "".
	}
	wanted, held := fmt.Sprint(want), fmt.Sprint(got)
	isQuantity := strings.Contains(path, ".resources.") || strings.HasSuffix(path, ".sizeLimit")
	if wanted == held || !isQuantity {
		return wanted == held
	}
	// The server rewrites 1000m as 1.
	a, errA := resource.ParseQuantity(wanted)
	b, errB := resource.ParseQuantity(held)
	return errA == nil && errB == nil && a.Cmp(b) == 0
}
