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

// ObjectState says how an object differs from what is rendered.
type ObjectState string

const (
	objectMissing  ObjectState = "missing"
	objectOutdated ObjectState = "outdated"
	objectEdited   ObjectState = "edited"
	objectExtra    ObjectState = "extra"
)

// Difference is one object that is not as rendered.
type Difference struct {
	Object string      `json:"object"`
	State  ObjectState `json:"state"`
	// Field is the first field that was edited.
	Field string `json:"field,omitempty"`
}

func (d Difference) String() string {
	if d.Field != "" {
		return d.Object + " is " + string(d.State) + " at " + d.Field
	}
	return d.Object + " is " + string(d.State)
}

func compare(rendered *stack.Rendered, live map[kinds.ID]*kube.Object) *Git {
	git := &Git{Objects: len(rendered.Objects)}
	wanted := map[kinds.ID]bool{}
	for _, want := range rendered.Objects {
		ref := kinds.IDOf(want)
		wanted[ref] = true
		switch got := live[ref]; {
		case got == nil:
			git.Differences = append(git.Differences, Difference{Object: ref.String(), State: objectMissing})
		case got.GetAnnotations()[node.AnnotationHash] != want.GetAnnotations()[node.AnnotationHash]:
			git.Differences = append(git.Differences, Difference{Object: ref.String(), State: objectOutdated})
		default:
			if field := stack.Differs(want, got); field != "" {
				git.Differences = append(git.Differences, Difference{ref.String(), objectEdited, field})
			}
		}
	}
	for ref := range live {
		if !wanted[ref] {
			git.Differences = append(git.Differences, Difference{Object: ref.String(), State: objectExtra})
		}
	}
	slices.SortFunc(git.Differences, func(a, b Difference) int { return cmp.Compare(a.Object, b.Object) })
	git.InSync = len(git.Differences) == 0
	return git
}
