package status

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Causes that are not one pod's.
const (
	causeNoNodes    stack.Cause = "NoNodes"
	causeScaledDown stack.Cause = "ScaledDown"
	causeMissing    stack.Cause = "WorkloadMissing"
	causeRollout    stack.Cause = "Rollout"
	causeJobFailed  stack.Cause = "JobFailed"
)

func (o *observed) components(pool string, found *problems) []Component {
	var all []Component
	for _, name := range stack.Components(o.Workloads...) {
		if pool != "" && !catalog.RoleOf(name).PerPool() {
			continue
		}
		component := Component{Name: name, Health: Health{State: Unmanaged}}
		for _, workload := range o.Workloads {
			if workload.Component() == name && shown(workload.Pool(), pool) && !o.PoolRemoved(workload) {
				ref := workload.ID()
				row := Workload{ref.Kind, ref.Namespace, ref.Name, workload.Pool(), o.health(workload)}
				component.Workloads = append(component.Workloads, row)
			}
		}
		component.sumUp(o.missingPools(component, pool))
		// An idle DaemonSet is the pool's problem, and is reported there once.
		if component.State.worseThan(Running) && component.Cause != causeNoNodes {
			found.add(Error, string(component.Cause), string(name), fmt.Sprintf("%s: %s", component.State, component.Message), component.next)
		}
		all = append(all, component)
	}
	return all
}

// shown says whether a pool is in a report that is limited to the pool only, or to none if that is "".
func shown(pool, only string) bool { return only == "" || pool == only }

// missingPools lists the pools that should have a workload of this component and do not.
func (o *observed) missingPools(component Component, only string) []string {
	var missing []string
	for _, name := range o.PoolNames() {
		pool := o.Pool(name)
		expected := pool != nil && slices.Contains(pool.Managed, component.Name)
		present := slices.ContainsFunc(component.Workloads, func(w Workload) bool { return w.Pool == name })
		if expected && !present && shown(name, only) {
			missing = append(missing, name)
		}
	}
	return missing
}

func (c *Component) sumUp(missingPools []string) {
	if len(missingPools) > 0 {
		c.Health = Health{State: Pending, Cause: causeMissing, Message: "no DaemonSet for pool " + words.Some(missingPools),
			next: "sync or apply the rendered manifests"}
	}
	ready, desired := 0, 0
	for _, workload := range c.Workloads {
		ready, desired = ready+workload.Ready, desired+workload.Desired
		if workload.Cause != causeNoNodes && workload.State.worseThan(c.State) {
			c.Health = workload.Health
		}
	}
	if c.State == Unmanaged && len(c.Workloads) > 0 {
		c.Health = c.Workloads[0].Health
	}
	c.Ready, c.Desired = ready, desired
}

func (o *observed) health(workload stack.Workload) Health {
	p := progressOf(workload)
	health := func(state State, cause stack.Cause, message, next string) Health {
		return Health{State: state, Ready: p.ready, Desired: p.desired, Cause: cause, Message: message, next: next}
	}
	ref := workload.ID()
	describe := fmt.Sprintf("kubectl -n %s describe %s %s", ref.Namespace, ref.Kind, ref.Name)
	switch {
	case o.isJobOfEmptyPool(workload):
		return Health{State: Pending, Cause: causeNoNodes, Message: "no node matches"}
	case p.failure != "":
		return health(Failed, causeJobFailed, p.failure, describe)
	case p.settled && p.desired > 0:
		return health(Running, "", "", "")
	case p.settled && workload.Is(kinds.DaemonSet):
		return health(Pending, causeNoNodes, "no node matches", "")
	case p.settled:
		return health(Pending, causeScaledDown, "scaled to zero", "sync or apply the rendered manifests")
	}
	if refusal := cmp.Or(p.refusal, o.refusals[ref]); refusal != "" {
		return health(Failed, stack.PodRefused, refusal, describe)
	}
	if trouble, count := worstTrouble(o.pods[ref]); trouble != nil {
		state := Failed
		if trouble.Cause == stack.Unschedulable {
			state = Pending
		}
		return health(state, trouble.Cause, fmt.Sprintf("%s (%s)", trouble.Message, words.Count(count, "pod")), trouble.Next)
	}
	message := fmt.Sprintf("%d of %d pods ready, %d up to date", p.ready, p.desired, p.updated)
	if workload.Is(kinds.Job) {
		message = fmt.Sprintf("%d of %d pods completed", p.ready, p.desired)
	}
	if pods := o.pods[ref]; len(pods) > 0 {
		message += fmt.Sprintf("; %s is %s", pods[0].Name, stack.PodState(pods[0]))
		describe = fmt.Sprintf("kubectl -n %s describe pod %s", ref.Namespace, pods[0].Name)
	}
	return health(Deploying, causeRollout, message, "kubectl npu wait; if it lasts, "+describe)
}

// isJobOfEmptyPool finds a Job that has nowhere to run. Like an idle DaemonSet, it is no fault of its component.
func (o *observed) isJobOfEmptyPool(workload stack.Workload) bool {
	if !workload.Is(kinds.Job) || workload.Pool() == "" {
		return false
	}
	return !slices.ContainsFunc(o.Nodes, func(n stack.Node) bool { return n.Pool() == workload.Pool() })
}

// worstTrouble prefers a failure to a pod that only lacks room, and counts the pods with that cause.
func worstTrouble(pods []*corev1.Pod) (*stack.Trouble, int) {
	var worst *stack.Trouble
	counts := map[stack.Cause]int{}
	for _, pod := range pods {
		trouble := stack.TroubleOf(pod)
		if trouble == nil {
			continue
		}
		counts[trouble.Cause]++
		graver := worst != nil && worst.Cause == stack.Unschedulable && trouble.Cause != stack.Unschedulable
		if worst == nil || graver {
			worst = trouble
		}
	}
	if worst == nil {
		return nil, 0
	}
	return worst, counts[worst.Cause]
}
