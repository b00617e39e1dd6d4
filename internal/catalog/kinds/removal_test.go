package kinds

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWorkloadsAreRemovedFirstAndBindingsBeforeWhatTheyBind(t *testing.T) {
	owned := OfComponents()
	place := func(kind schema.GroupKind) int {
		return slices.IndexFunc(owned, func(k Kind) bool { return k.GroupKind == kind })
	}
	for _, pair := range [][2]schema.GroupKind{
		{Deployment, RuntimeClass}, {RuntimeClass, Service}, {Service, admissionPolicyBinding}, {admissionPolicyBinding, AdmissionPolicy},
		{ClusterRoleBinding, ClusterRole}, {RoleBinding, Role}, {Role, ServiceAccount},
	} {
		if first, second := place(pair[0]), place(pair[1]); first < 0 || first > second {
			t.Errorf("%s is at %d and %s at %d", pair[0], first, pair[1], second)
		}
	}
	if place(Namespace) >= 0 || place(CRD) >= 0 {
		t.Error("a shared kind is listed")
	}
}
