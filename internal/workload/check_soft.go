package workload

import (
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// This file holds the rules for soft shares, which a job asks for in percent of a chip.

func (c *checker) asksForSoftShare() bool { return c.wiring != nil && c.wiring.Shares }

func (c *checker) checkSoftShare() {
	number := func(key string) int {
		value, _ := strconv.Atoi(c.job.Labels[key]) // Anything else is as wrong as 0.
		return value
	}
	percent := number(ascend.SoftCoresLabel)
	if percent < 1 || percent > ascend.SoftShares {
		c.report(problem(BadSharing, c.labelAt(ascend.SoftCoresLabel), "soft sharing needs the job's percentage of a chip in this label").
			fix("Write a number from 1 to %d, in quotes.", ascend.SoftShares))
		percent = 0
	}
	if number(ascend.SoftMemoryLabel) < 1 {
		c.report(problem(BadSharing, c.labelAt(ascend.SoftMemoryLabel), "soft sharing needs the job's memory in this label").
			fix("Write a number of MB, in quotes."))
	}
	if !slices.Contains(ascend.SharePolicies(), c.job.Labels[ascend.SoftPolicyLabel]) {
		c.report(problem(BadSharing, c.labelAt(ascend.SoftPolicyLabel), "soft sharing needs a policy in this label").
			fix("Write %s.", oneOf(ascend.SharePolicies())))
	}
	for _, role := range c.npuRoles() {
		if percent > 0 && role.Count() != percent {
			c.report(problem(BadSharing, role.Requests()[0].resourceAt(),
				"the pod asks for %d percent, and its label for %d, so it would fail at the kubelet", role.Count(), percent).
				causing(FailsAtKubelet).fix("Write the same number in both."))
		}
	}
}

func (c *checker) softShareOn(n nodes, role Role) []Problem {
	at := role.Requests()[0].resourceAt()
	if c.wiring == nil && c.job.Annotations[ascend.SchedulePolicyAnnotation] == wiring.SoftShare {
		return nil // It is meant for this pool, and schedulerOn says why Volcano does not see it.
	}
	if !c.asksForSoftShare() {
		return []Problem{problem(BadSharing, at, "pool %q offers percentages of a chip, so a job for whole cards fails at the kubelet", n.Name).
			causing(FailsAtKubelet).
			fix("Use the schedule policy %s and its labels, as `npu-render example --pool %s` prints them, or select another pool.",
				wiring.SoftShare, n.Name)}
	}
	problems := c.whyUnlimited(role)
	_, pods := c.Pods()
	if most := n.mostSoftPods(role.Count()); most > 0 && pods > most {
		problems = append(problems, problem(BadCount, at,
			"the scheduler wants room for all %d pods on one node, and one of pool %q holds %d of %d percent",
			pods, n.Name, most, role.Count()).fix("Ask for less, or split the pods among several workloads."))
	}
	return problems
}

// mostSoftPods returns how many pods of a percentage an idle node holds, or 0 if that is not known.
func (n nodes) mostSoftPods(percent int) int {
	return n.Devices * (ascend.SoftShares / max(percent, 1))
}

// whyUnlimited says why a role's pods would run without being held to their share.
func (c *checker) whyUnlimited(role Role) (problems []Problem) {
	isNamed := slices.ContainsFunc(ascend.JobNameLabels(), func(key string) bool { return role.Template.Labels[key] != "" })
	if key := ascend.JobNameLabels()[0]; !isNamed && !c.Kind.HasOwnGroup() {
		problems = append(problems, problem(Ignored, role.labelAt(key),
			"without this label the device plugin writes no quota for the pod, so nothing holds it to its share").
			fix("Set it to the workload's name."))
	}
	if request := role.Requests()[0]; !preloadsSoftLibrary(request.Container) {
		problems = append(problems, problem(Ignored, request.At.Child("volumeMounts"),
			"only vCANN-RT holds a pod to its share, and this one does not preload it unless its image does").
			fix("Mount %s and %s, as `npu-render example` does.", ascend.SoftLibrary, ascend.PreloadList))
	}
	return problems
}

func preloadsSoftLibrary(container *corev1.Container) bool {
	byList := slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == ascend.PreloadList })
	byVariable := slices.ContainsFunc(container.Env, func(v corev1.EnvVar) bool {
		return v.Name == "LD_PRELOAD" && strings.Contains(v.Value, path.Base(ascend.SoftLibrary))
	})
	return byList || byVariable
}
