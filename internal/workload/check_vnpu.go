package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
)

// This file holds the rules for openFuyao's vNPUs.

// The pod annotations that vNPU's scheduler plugin reads.
const (
	vnpuModeAnnotation  = ascend.ResourcePrefix + "vnpu-mode"
	vnpuShareAnnotation = ascend.ResourcePrefix + "vnpu-soft-scheduler-policy"
)

var vnpuAnnotations = []struct {
	key    string
	values []string
}{
	{vnpuModeAnnotation, []string{ascend.ModeSoft, ascend.ModeHard}},
	{vnpuShareAnnotation, ascend.SharePolicies()},
	{ascend.ResourcePrefix + "vnpu-hard-aicpu-level", []string{"low", "high"}},
	{ascend.ResourcePrefix + "vnpu-pod-node-scheduler-policy", []string{"binpack", "spread"}},
	{ascend.ResourcePrefix + "vnpu-pod-device-scheduler-policy", []string{"binpack", "spread"}},
}

var vnpuResources = []string{ascend.VNPUNumber, ascend.VNPUCores, ascend.VNPUMemory}

func (c *checker) checkVNPUs() {
	if c.Kind == AscendJob {
		c.checkAscendJob()
	}
	if c.stack.Volcano && c.Kind.HasOwnGroup() {
		c.checkOwnGroup()
	}
	for _, role := range c.npuRoles() {
		if !c.checkVNPUResources(role) {
			continue
		}
		c.checkVNPUAnnotations(role)
		c.checkVNPUScheduler(role)
		reached := c.reach(role, role.Requests()[0].resourceAt(), "offers "+ascend.VNPUNumber, VNPUs, UsersPlugin)
		if len(reached) > 0 {
			c.checkVNPUsOn(reached, role)
		}
	}
}

// checkVNPUResources reports whether the role names only vNPU's resources.
func (c *checker) checkVNPUResources(role Role) bool {
	for _, request := range role.Requests() {
		if !slices.Contains(vnpuResources, request.Resource) {
			c.report(problem(BadResource, request.resourceAt(), "a node with vNPUs offers no %s", request.Resource).
				fix("Ask only for %s.", strings.Join(vnpuResources, ", ")))
			return false
		}
		c.checkAmounts(request)
		number := request.Container.Resources.Limits[ascend.VNPUNumber]
		switch {
		case request.Resource != ascend.VNPUNumber && number.IsZero():
			c.report(problem(BadResource, request.resourceAt(), "without %s the container gets no vNPU", ascend.VNPUNumber).
				fix("Add `%s: 1` to its limits.", ascend.VNPUNumber))
		case request.Resource == ascend.VNPUCores && request.Count > ascend.SoftShares:
			c.report(problem(BadCount, request.resourceAt(), "%s is a percentage of one card, and %d is more", request.Resource, request.Count).
				fix("Write at most %d. Whole cards are asked for by %s.", ascend.SoftShares, ascend.VNPUNumber))
		case request.Resource == ascend.VNPUNumber && isPrivileged(request.Container):
			c.report(problem(Fragile, request.At.Child("securityContext", "privileged"),
				"vNPU does not support a privileged container, which can open every card").fix("Remove the field."))
		}
	}
	c.checkVNPUZeros(role)
	return true
}

// checkVNPUZeros covers the amounts of 0, which Requests leaves out.
func (c *checker) checkVNPUZeros(role Role) {
	annotations := role.Template.Annotations
	for _, request := range role.requestsFor(func(name string) bool { return name == ascend.VNPUNumber }) {
		limits, at := request.Container.Resources.Limits, request.At.Child("resources", "limits")
		if cores, set := limits[ascend.VNPUCores]; set && cores.IsZero() && annotations[vnpuShareAnnotation] != ascend.ShareBestEffort {
			c.report(problem(BadSharing, at.Key(ascend.VNPUCores), "only a best-effort vNPU may have no cores").
				fix("Write a percentage, or annotate the pods `%s: %s`.", vnpuShareAnnotation, ascend.ShareBestEffort))
		}
		if memory, set := limits[ascend.VNPUMemory]; set && memory.IsZero() && annotations[vnpuModeAnnotation] != ascend.ModeHard {
			c.report(problem(BadSharing, at.Key(ascend.VNPUMemory), "a soft vNPU needs memory").
				fix("Write a number of GiB, or remove the line to get the whole card's."))
		}
	}
}

func (c *checker) checkVNPUAnnotations(role Role) {
	for _, annotation := range vnpuAnnotations {
		if value, set := role.Template.Annotations[annotation.key]; set && !slices.Contains(annotation.values, value) {
			c.report(problem(Fragile, role.annotationAt(annotation.key),
				"vNPU's guide does not list %q, so the scheduler may refuse it or pass over it", value).fix("Write %s.", oneOf(annotation.values)))
		}
	}
}

// mayBookVNPUs is true of vNPU's own Volcano, and of the user's, which may be that.
func (s Stack) mayBookVNPUs() bool { return s.VNPUVolcano || s.UsersVolcano }

func (c *checker) checkVNPUScheduler(role Role) {
	switch at := c.schedulerAt(role); {
	case len(c.stack.poolsWith(VNPUs)) == 0: // The plugin is the user's, or reach says that there is none.
	case !c.stack.mayBookVNPUs():
		c.report(problem(BadScheduler, at, "no scheduler of this stack books vNPUs").fix("Set volcano.flavor to vnpu in the policy."))
	case !c.underVolcano(role):
		c.report(c.unlessWebhook(problem(BadScheduler, at, "only Volcano books a vNPU, so the pods do not get one").
			fix("Write `schedulerName: %s`, and name no node.", ascend.Volcano)))
	}
}

func (c *checker) checkVNPUsOn(reached []nodes, role Role) {
	if slices.ContainsFunc(reached, func(n nodes) bool { return n.offer == UsersPlugin }) {
		return
	}
	c.report(c.runtimeOn(reached[0], role)...)
	mode := cmp.Or(role.Template.Annotations[vnpuModeAnnotation], ascend.ModeSoft)
	if mode == ascend.ModeHard && c.stack.OnlySoftVNPUs {
		c.report(problem(BadSharing, role.annotationAt(vnpuModeAnnotation),
			"a hard vNPU needs a node in hard mode, and the policy has none").fix("Write soft, or list a node in the policy's vnpu.nodeModeConfig."))
	}
	for _, request := range role.requestsFor(func(name string) bool { return name == ascend.VNPUNumber }) {
		if !slices.ContainsFunc(reached, func(n nodes) bool { return n.Devices == 0 || n.Devices >= request.Count }) {
			c.report(problem(BadCount, request.resourceAt(), "above 1 this counts whole cards, and the nodes of pool %q have %d",
				reached[0].Name, reached[0].Devices).fix("Ask for at most %d.", reached[0].Devices))
		}
	}
}
