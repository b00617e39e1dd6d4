package workload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
)

// checkResources checks how the containers ask for NPUs. It reports whether the job has one resource,
// in positive amounts, that the other rules can go by.
func (c *checker) checkResources() bool {
	sound := true
	for _, role := range c.npuRoles() {
		for _, request := range role.Requests() {
			sound = c.checkName(request) && request.Count > 0 && sound
			c.checkAmounts(request)
		}
	}
	return sound && c.checkOneResource()
}

func isMindClusters(resource string) bool {
	return ascend.SliceOf(resource) != "" ||
		slices.Contains(slices.Concat(ascend.WholeResources(), ascend.MixedResources(), []string{ascend.CoreResource}), resource)
}

func (c *checker) checkName(request Request) bool {
	usersPluginMayOffer := len(c.stack.poolsWith(UsersPlugin)) > 0 && ascend.IsNPUResource(request.Resource)
	if isMindClusters(request.Resource) || usersPluginMayOffer {
		return true
	}
	c.report(problem(BadResource, request.resourceAt(), "no node offers %s", request.Resource).
		fix("The nearest resource of this stack is %s.", NearestResource(request.Resource, c.stack.resources())))
	return false
}

// resources lists what the pools may offer.
func (s Stack) resources() []string {
	var names []string
	for _, n := range s.nodes() {
		names = append(names, n.resources()...)
	}
	return distinct(names)
}

// NearestResource returns the offered name that a mistyped one most likely means.
func NearestResource(mistyped string, offered []string) string {
	const longest = 64
	if len(offered) == 0 {
		offered = ascend.WholeResources()
	}
	mistyped = strings.ToLower(mistyped[:min(len(mistyped), longest)])
	distance := func(name string) int { return levenshtein.ComputeDistance(mistyped, strings.ToLower(name)) }
	return slices.MinFunc(offered, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}

func (c *checker) checkAmounts(request Request) {
	name, resources, at := corev1.ResourceName(request.Resource), request.Container.Resources, request.resourceAt()
	limit, hasLimit := resources.Limits[name]
	requested, hasRequest := resources.Requests[name]
	const writeBoth = "Write the same whole number under requests and under limits."
	switch {
	case !hasLimit:
		c.report(problem(BadResource, at, "the API server refuses a pod that requests %s and has no limit for it", name).
			causing(NoPods).fix(writeBoth))
	case hasRequest && requested.Cmp(limit) != 0:
		c.report(problem(BadResource, at, "the API server refuses a pod that requests %s of %s and has a limit of %s", &requested, name, &limit).
			causing(NoPods).fix(writeBoth))
	case limit.Sign() < 0, limit.MilliValue()%1000 != 0:
		c.report(problem(BadResource, at, "the API server refuses a pod that asks for %s of %s", &limit, name).causing(NoPods).fix(writeBoth))
	case hasRequest:
	case c.Kind == VolcanoJob:
		c.unpicked = append(c.unpicked,
			problem(BadResource, at, "Volcano's controller reads only requests, so the scheduler sees no NPU job and picks no cards").fix(writeBoth))
	case c.Kind != AscendJob:
	case resources.Requests != nil: // The trainer takes a container's limits for the PodGroup only if it has no requests at all.
		c.unpicked = append(c.unpicked,
			problem(BadResource, at, "the trainer reads only requests, so the scheduler sees no NPU job and picks no cards").fix(writeBoth))
	default:
		c.report(problem(Fragile, at, "the trainer reads only requests, so it tells the training that it has no cards").fix(writeBoth))
	}
}

// checkOneResource looks at all the vendor's resources: the scheduler and the trainer take whichever they meet first for the NPU.
func (c *checker) checkOneResource() bool {
	if !c.usesVolcano() && c.Kind != AscendJob {
		return true
	}
	isVendors := func(resource string) bool { return strings.Contains(resource, ascend.ResourcePrefix) }
	for _, role := range c.Roles {
		for _, request := range role.requestsFor(isVendors) {
			if request.Resource != c.job.Resource {
				c.report(problem(BadResource, request.resourceAt(),
					"the job asks for both %s and %s, and the scheduler takes either of them for its NPU, at random", c.job.Resource, request.Resource).
					fix("Ask for one resource under %s. Have another device plugin offer its resource under another prefix.", ascend.ResourcePrefix))
				return false
			}
		}
	}
	return true
}
