package stack

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ErrNoEvidence means that the user may not read what would tell the stack from a look-alike.
var ErrNoEvidence = errors.New("you may not list namespaces and clusterrolebindings")

// presume finds spec.namespace by the DaemonSets in it, in the two cases where nothing else shows it:
//
//   - The user may not read the evidence. The first documented role did not allow it.
//   - There is none. "default" is never rendered, and without the agent no binding names it.
func (t *Territory) presume(workloads []Workload) error {
	var candidates []string
	for _, workload := range workloads {
		if !followsSpecNamespace(workload) {
			continue
		}
		if t.Owns(workload) {
			return nil
		}
		if t.partial || t.installsFromDefault(workload, workloads) {
			candidates = append(candidates, workload.GetNamespace())
		}
	}
	slices.Sort(candidates)
	switch candidates = slices.Compact(candidates); {
	case slices.Contains(candidates, kinds.BaseNamespace):
		t.add(kinds.BaseNamespace, presumed)
	case len(candidates) == 1:
		t.add(candidates[0], presumed)
	case len(candidates) > 1:
		return fmt.Errorf("%w, which show whether the stack is in %s; get those rights, or name the policy",
			ErrNoEvidence, words.Some(candidates))
	}
	return nil
}

func followsSpecNamespace(workload Workload) bool {
	component, known := catalog.Find(ComponentOf(workload))
	return known && component.Namespace == "" && workload.Is(kinds.DaemonSet) && Generated(workload)
}

// installsFromDefault is true for an installer in "default", if the rest of a stack is there too.
func (t Territory) installsFromDefault(workload Workload, all []Workload) bool {
	if workload.GetNamespace() != metav1.NamespaceDefault || RoleOf(workload) != catalog.Installer {
		return false
	}
	return slices.ContainsFunc(all, func(other Workload) bool { return t.Owns(other) })
}
