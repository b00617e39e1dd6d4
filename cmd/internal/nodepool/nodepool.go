// Package nodepool says which pools select a node.
package nodepool

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/npu-render/npu-render/fn/node"
)

var operators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn:           selection.In,
	corev1.NodeSelectorOpNotIn:        selection.NotIn,
	corev1.NodeSelectorOpExists:       selection.Exists,
	corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt:           selection.GreaterThan,
	corev1.NodeSelectorOpLt:           selection.LessThan,
}

// Requirement checks one of a pool's requirements and makes it ready to match.
func Requirement(r corev1.NodeSelectorRequirement) (*labels.Requirement, error) {
	operator, known := operators[r.Operator]
	if !known {
		return nil, fmt.Errorf("operator %q is not In, NotIn, Exists, DoesNotExist, Gt or Lt", r.Operator)
	}
	return labels.NewRequirement(r.Key, operator, r.Values)
}

// Matching returns the names of the named pools that select a node with these
// labels and this chip, or else node.DefaultPool. More than one is a conflict.
func Matching(pools []node.Pool, nodeLabels map[string]string, chip node.Chip) []string {
	var names []string
	for _, pool := range pools {
		if pool.Name != node.DefaultPool && selects(pool, nodeLabels, chip) {
			names = append(names, pool.Name)
		}
	}
	if len(names) == 0 {
		return []string{node.DefaultPool}
	}
	return names
}

func selects(pool node.Pool, nodeLabels labels.Set, chip node.Chip) bool {
	for _, r := range pool.Requirements {
		if requirement, err := Requirement(r); err != nil || !requirement.Matches(nodeLabels) {
			return false
		}
	}
	return pool.Chip == "" || pool.Chip == chip
}
