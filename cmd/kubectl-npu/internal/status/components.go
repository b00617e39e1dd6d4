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
				row.current = progressOf(workload).current()
				component.Workloads = append(component.Workloads, row)
			}
		}
		component.sumUp(o.missingPools(component, pool))
		if known, _ := catalog.Find(name); known.OptIn && component.State == Unmanaged {
			continue
		}
		if worst, isProblem := component.problem(); isProblem {
			found.addComponent(worst)
		}
		all = append(all, component)
	}
	if pool == "" {
		o.checkWebhooks(found)
	}
	return all
}

// problem returns the component with the health of its worst workload that is not reported elsewhere.
func (c Component) problem() (Component, bool) {
	if c.reportedByNodes {
		c.Health = Health{State: Running}
		for _, workload := range c.Workloads {
			if !workload.reportedByNodes && workload.Cause != stack.NoNodes && workload.State.worseThan(c.State) {
				c.Health = workload.Health
			}
		}
	}
	// An idle DaemonSet is the pool's problem, and is reported there once.
	return c, c.State.worseThan(Running) && c.Cause != stack.NoNodes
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
		c.lacksWorkload = true
		c.Health = Health{State: Pending, Cause: stack.WorkloadMissing, Message: "no DaemonSet for pool " + words.Some(missingPools)}
	}
	ready, desired := 0, 0
	for _, workload := range c.Workloads {
		ready, desired = ready+workload.Ready, desired+workload.Desired
		if workload.Cause != stack.NoNodes && workload.State.worseThan(c.State) {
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
		return Health{State: Pending, Cause: stack.NoNodes, Message: "no node matches"}
	case p.failure != "":
		return health(Failed, stack.JobFailed, p.failure, describe)
	case p.settled && p.desired > 0:
		return health(Running, "", "", "")
	case p.settled && workload.Is(kinds.DaemonSet):
		return health(Pending, stack.NoNodes, "no node matches", "")
	case p.settled:
		return health(Pending, stack.ScaledDown, "scaled to zero", "")
	}
	if refusal := cmp.Or(p.refusal, o.refusals[ref]); refusal != "" {
		return health(Failed, stack.PodRefused, refusal, describe)
	}
	unblocked := slices.DeleteFunc(slices.Clone(o.pods[ref]), o.waitsForNode)
	if trouble, pods := worstTrouble(unblocked); trouble != nil {
		return health(stateOf(trouble), trouble.Cause, fmt.Sprintf("%s (%s)", trouble.Message, stack.DescribePods(pods)), trouble.Next)
	}
	if blocked, explains := o.blockedHealth(o.pods[ref]); explains {
		blocked.Ready, blocked.Desired = p.ready, p.desired
		return blocked
	}
	message := fmt.Sprintf("%d of %d pods ready, %d up to date", p.ready, p.desired, p.updated)
	if workload.Is(kinds.Job) {
		message = fmt.Sprintf("%d of %d pods completed", p.ready, p.desired)
	}
	if len(unblocked) > 0 {
		message += fmt.Sprintf("; %s is %s", unblocked[0].Name, stack.PodState(unblocked[0]))
		describe = fmt.Sprintf("kubectl -n %s describe pod %s", ref.Namespace, unblocked[0].Name)
	}
	if p.awaitsDeletion {
		return health(Deploying, stack.Rollout, message, "its pods change only when they are deleted: delete each node's once its jobs allow")
	}
	return health(Deploying, stack.Rollout, message, Code(stack.Rollout).next()+"; if it lasts, "+describe)
}

func stateOf(trouble *stack.Trouble) State {
	if trouble.Cause == stack.Unschedulable {
		return Pending
	}
	return Failed
}

// isJobOfEmptyPool finds a Job that has nowhere to run. Like an idle DaemonSet, it is no fault of its component.
func (o *observed) isJobOfEmptyPool(workload stack.Workload) bool {
	if !workload.Is(kinds.Job) || workload.Pool() == "" {
		return false
	}
	return !slices.ContainsFunc(o.Nodes, func(n stack.Node) bool { return n.Pool() == workload.Pool() })
}

// worstTrouble prefers a failure to a pod that only lacks room, and returns the pods with that cause.
func worstTrouble(pods []*corev1.Pod) (*stack.Trouble, []*corev1.Pod) {
	var worst *stack.Trouble
	byCause := map[stack.Cause][]*corev1.Pod{}
	for _, pod := range pods {
		trouble := stack.TroubleOf(pod)
		if trouble == nil {
			continue
		}
		byCause[trouble.Cause] = append(byCause[trouble.Cause], pod)
		graver := worst != nil && worst.Cause == stack.Unschedulable && trouble.Cause != stack.Unschedulable
		if worst == nil || graver {
			worst = trouble
		}
	}
	if worst == nil {
		return nil, nil
	}
	return worst, byCause[worst.Cause]
}
