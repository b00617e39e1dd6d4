package status

import (
	"cmp"
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Git says whether the cluster runs what a policy renders to.
type Git struct {
	InSync bool `json:"inSync"`
	// Objects counts what the policy renders.
	Objects     int          `json:"objects"`
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is one object that is not as rendered.
type Difference struct {
	Object string `json:"object"`
	// State is "missing"; "outdated", if rendered from another policy; "edited",
	// if changed since it was applied; or "extra", if no longer rendered.
	State string `json:"state"`
	// Field is the first field that was edited.
	Field string `json:"field,omitempty"`
}

func (d Difference) String() string {
	if d.Field != "" {
		return d.Object + " is " + d.State + " at " + d.Field
	}
	return d.Object + " is " + d.State
}

func compare(rendered *stack.Rendered, live map[kinds.ID]*kube.Object) *Git {
	git := &Git{Objects: len(rendered.Objects)}
	wanted := map[kinds.ID]bool{}
	for _, want := range rendered.Objects {
		ref := kinds.IDOf(want)
		wanted[ref] = true
		switch got := live[ref]; {
		case got == nil:
			git.Differences = append(git.Differences, Difference{Object: ref.String(), State: "missing"})
		case got.GetAnnotations()[node.AnnotationHash] != want.GetAnnotations()[node.AnnotationHash]:
			git.Differences = append(git.Differences, Difference{Object: ref.String(), State: "outdated"})
		default:
			if field := stack.Differs(want, got); field != "" {
				git.Differences = append(git.Differences, Difference{ref.String(), "edited", field})
			}
		}
	}
	for ref := range live {
		if !wanted[ref] {
			git.Differences = append(git.Differences, Difference{Object: ref.String(), State: "extra"})
		}
	}
	slices.SortFunc(git.Differences, func(a, b Difference) int { return cmp.Compare(a.Object, b.Object) })
	git.InSync = len(git.Differences) == 0
	return git
}
