package components

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// writtenValues lists the values that the agent gives a label on a pool's nodes. It returns
// nil for a label that the agent does not write, or that may have any value.
func writtenValues(key string, spec *policy.Spec, p pool.Pool) []string {
	if !spec.Agent.IsManaged() || !*spec.Agent.NodeLabels {
		return nil
	}
	if key == ascend.LabelAccelerator && p.Name != node.DefaultPool && p.Chip.Accelerator() != "" {
		return []string{p.Chip.Accelerator()}
	}
	if key == ascend.LabelAcceleratorType && p.AcceleratorType != "" {
		return []string{p.AcceleratorType}
	}
	return ascend.LabelValues(key)
}

// neverSelects says why a workload's node selector cannot work, or returns "".
func neverSelects(key, value string, in build.Input) string {
	role := catalog.RoleOf(in.Component)
	values := writtenValues(key, in.Spec, in.Pool)
	byAgent := key == node.LabelPool || key == node.LabelInitialized || key == node.LabelPresent || key == node.LabelPlugin
	switch {
	case role == catalog.Reporter && byAgent:
		return "only the agent writes that label, so it would never start on a new node"
	case role.PerPool() && key == node.LabelInitialized:
		return "a node gets that label only once its NPUs are ready"
	case role.PerPool() && key == node.LabelPool && value != in.Pool.Name:
		return fmt.Sprintf("the nodes of pool %q have that pool's name there", in.Pool.Name)
	case role == catalog.DeviceUser && key == node.LabelMaintenance:
		return "its pods keep off the nodes that have that label"
	case values != nil && !slices.Contains(values, value):
		return "the agent writes " + quotedList(values)
	}
	return ""
}

func quotedList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, " or ")
}

// checkPoolSelectors reports a pool that asks for a value which the agent never writes.
func checkPoolSelectors(stack build.View, found *finding.Collector) {
	usesSoft := len(poolsIn(stack, sharing.Soft)) > 0
	for _, p := range stack.Pools {
		for _, requirement := range p.AllRequirements() {
			isSoftLabel := usesSoft && requirement.Key == sharing.SoftLabel
			if requirement.Key == node.LabelPlugin || isSoftLabel {
				found.Put(finding.New(finding.InvalidValue, p.Path,
					"a pool cannot select on %s, which the agent writes from the pools", requirement.Key).
					WithFix("Select on a label of your own."))
			}
			values := writtenValues(requirement.Key, stack.Spec, pool.Pool{})
			if values != nil && !slices.ContainsFunc(values, func(value string) bool { return p.Allows(requirement.Key, value) }) {
				found.Put(finding.New(finding.CannotWork, p.Path,
					"pool %q would get no node: for %s the agent writes %s", p.Name, requirement.Key, quotedList(values)).
					WithFix("Select on the value that the nodes get, or on a label of your own."))
			}
		}
	}
}

// othersTaints are the prefixes of the taints that Kubernetes and the node autoscalers add and remove themselves.
var othersTaints = []string{
	"node.kubernetes.io/", "node-role.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "karpenter.sh/",
	"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
}

func checkGateTaint(spec *policy.Spec, found *finding.Collector) {
	taint := spec.Agent.GateTaint
	if slices.ContainsFunc(othersTaints, func(prefix string) bool { return strings.HasPrefix(taint, prefix) }) {
		found.Put(finding.New(finding.CannotWork, field.NewPath("spec", "agent", "gateTaint"),
			"the taint %s belongs to Kubernetes or an autoscaler, which would fight the agent over it", taint).
			WithFix("Use a key of your own, or leave the default."))
	}
}

// checkSomePoolIsOn warns of a policy whose only pool is switched off.
func checkSomePoolIsOn(stack build.View, found *finding.Collector) {
	if only := stack.Pools[0]; len(stack.Pools) == 1 && only.IsOff() {
		found.Put(finding.New(finding.CannotWork, only.Path.Child("enabled"),
			"the default pool is off and there is no other, so no node is set up").
			WithFix("Add a pool, or remove the field."))
	}
}
