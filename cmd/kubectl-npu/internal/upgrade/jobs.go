package upgrade

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// avoidingMaintenance finds the DaemonSets whose node affinity rules out the maintenance
// label in every term. Their pods do not show this: the controller rewrites their affinity.
func avoidingMaintenance(daemonSets []stack.Workload) map[types.UID]bool {
	allowsMaintenance := func(term corev1.NodeSelectorTerm) bool {
		return !slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == node.LabelMaintenance && r.Operator == corev1.NodeSelectorOpDoesNotExist
		})
	}
	found := map[types.UID]bool{}
	for _, workload := range daemonSets {
		if affinity := workload.Template.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
			required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			found[workload.GetUID()] = required != nil && !slices.ContainsFunc(required.NodeSelectorTerms, allowsMaintenance)
		}
	}
	return found
}

// jobsThatStay leaves out the jobs that the maintenance label will send away.
func (u *upgrader) jobsThatStay(jobs []stack.Job) []stack.Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(job stack.Job) bool {
		owner := metav1.GetControllerOf(job.Pod)
		return owner != nil && u.avoidsMaintenance[owner.UID]
	})
}
