package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/internal/ascend"
)

// This file holds the rules for resource claims, and for the pods that use them.

func (s Stack) draDriver() string { return cmp.Or(s.DRADriver, ascend.DRADriver) }

// isOurs reports whether a request is for the stack's DRA driver, or looks meant to be.
func (s Stack) isOurs(request DeviceRequest) bool {
	return slices.Contains(s.DeviceClasses, request.Class) || strings.HasSuffix(request.Class, s.draDriver())
}

// builtInClass returns the zero value for a class of the user's own.
func (s Stack) builtInClass(name string) ascend.DeviceClass {
	for _, class := range ascend.DeviceClasses() {
		if class.Name(s.draDriver()) == name {
			return class
		}
	}
	return ascend.DeviceClass{}
}

func (s Stack) poolsWith(offer Offer) []Pool {
	return slices.DeleteFunc(slices.Clone(s.Pools), func(p Pool) bool { return p.Offer != offer })
}

// mayHaveOtherDriver is true where the user deploys some pool's plugin, which may be a DRA driver of the same name.
func (s Stack) mayHaveOtherDriver() bool {
	onlyUsersPlugins := len(s.poolsWith(Claims)) == 0 && len(s.poolsWith(UsersPlugin)) > 0
	return len(s.Pools) == 0 || onlyUsersPlugins
}

func (c *checker) checkDeviceRequest(request DeviceRequest) {
	pools, classAt := c.stack.poolsWith(Claims), request.At.Child("deviceClassName")
	switch {
	case !c.stack.isOurs(request), c.stack.mayHaveOtherDriver():
		return
	case len(pools) == 0:
		c.report(problem(BadResource, classAt, "no pool has DRA, so no claim of %s is allocated", request.Class).
			fix("%s", c.stack.howToAsk()))
		return
	case len(c.stack.DeviceClasses) == 0:
		c.report(problem(Fragile, classAt, "the stack renders no DeviceClass, so the cluster must have %s", request.Class).
			causing(StaysPending).fix("Write `deviceClasses: {}` in the policy's dra."))
	case !slices.Contains(c.stack.DeviceClasses, request.Class):
		c.report(problem(Fragile, classAt, "the stack has no class %s, so the claim waits unless you have made it", request.Class).
			causing(StaysPending).fix("The nearest class is %s.", NearestResource(request.Class, c.stack.DeviceClasses)))
	}
	class := c.stack.builtInClass(request.Class)
	if class.Mode == "" {
		return
	}
	if class.Mode != ascend.ModeFull && !slices.ContainsFunc(pools, func(p Pool) bool { return p.CutsCards }) {
		c.report(problem(BadSharing, classAt, "no pool's DRA plugin cuts cards into vNPUs").
			fix("Use the class %s, or write `softVNPU: {}` in the policy's dra.", ascend.DeviceClasses()[0].Name(c.stack.draDriver())))
	}
	if !slices.ContainsFunc(pools, func(p Pool) bool { return p.Devices == 0 || p.Devices >= request.Count }) {
		most := slices.MaxFunc(pools, func(a, b Pool) int { return a.Devices - b.Devices }).Devices
		c.report(problem(BadCount, request.At.Child("count"), "a claim gets its cards from one node, and none has more than %d", most).
			fix("Ask for at most %d, and use more pods.", most))
	}
	c.checkCapacity(request, class)
}

func (c *checker) checkCapacity(request DeviceRequest, class ascend.DeviceClass) {
	at := request.At.Child("capacity", "requests")
	known := map[string][]string{
		ascend.ModeSoft: {ascend.SoftCores, ascend.SoftMemory, "shareCount"}, ascend.ModeHard: {ascend.HardCores, ascend.HardCPUs},
	}[class.Mode]
	for _, name := range slices.Sorted(maps.Keys(request.Capacity)) {
		amount, bare := request.Capacity[name], strings.TrimPrefix(string(name), c.stack.draDriver()+"/")
		switch {
		case known == nil:
			c.report(problem(BadSharing, at.Key(string(name)), "a whole card is asked for by count, and has no capacity %s", name).
				fix("Remove capacity, or use the class of a vNPU."))
		case !slices.Contains(known, bare):
			c.report(problem(BadSharing, at.Key(string(name)), "a %s vNPU has no capacity %s", class.Mode, name).
				fix("Ask for %s.", strings.Join(known[:2], " and ")))
		case bare == ascend.SoftCores && amount.Value() > ascend.SoftShares:
			c.report(problem(BadCount, at.Key(string(name)), "%s is a percentage of one card, and %s is more", name, &amount).
				fix("Write a number from 1 to %d.", ascend.SoftShares))
		}
	}
	if class.Mode == ascend.ModeHard && len(request.Capacity) == 0 {
		c.report(problem(BadSharing, at, "a hard vNPU needs %s, by which the plugin picks its template", ascend.HardCores).
			causing(FailsAtKubelet).fix("Ask for the %s of one of the chip's templates.", ascend.HardCores))
	}
}

// checkClaimsOf checks a role against the claims that it names. The claims are checked by themselves.
func (c *checker) checkClaimsOf(role Role) {
	for i, entry := range role.Template.Spec.ResourceClaims {
		claim, _ := c.claimFor(entry)
		at := role.specAt().Child("resourceClaims").Index(i)
		for _, request := range claim.Devices {
			if c.stack.isOurs(request) && len(c.stack.poolsWith(Claims)) > 0 {
				c.checkClaimUser(role, entry.Name, c.stack.builtInClass(request.Class), at)
			}
		}
	}
}

func (c *checker) checkClaimUser(role Role, entry string, class ascend.DeviceClass, at *field.Path) {
	pod := role.Template.Spec
	users := slices.DeleteFunc(slices.Concat(pod.Containers, pod.InitContainers), func(container corev1.Container) bool {
		return !slices.ContainsFunc(container.Resources.Claims, func(claim corev1.ResourceClaim) bool { return claim.Name == entry })
	})
	if len(users) == 0 {
		c.report(problem(BadRuntime, at, "no container names this claim, so the pod holds its cards and no container gets them").
			fix("Write `claims: [{name: %s}]` under the container's resources.", entry))
	}
	if requests := role.Requests(); len(requests) > 0 {
		c.report(problem(BadResource, requests[0].resourceAt(), "a node that serves claims offers no %s", requests[0].Resource).
			fix("Keep either the claim or the resource."))
	}
	switch name := c.Scheduler(role, c.stack); {
	case pod.NodeName != "":
		c.report(problem(BadScheduler, c.schedulerAt(role), "a pod that names its node goes round the scheduler, which allocates its claims").
			causing(FailsAtKubelet).fix("Select the node by its label %s.", corev1.LabelHostname))
	case name == ascend.Volcano:
		c.report(problem(Fragile, c.schedulerAt(role), "Volcano allocates claims only if its predicates plugin is told to, and ours is not").
			causing(StaysPending).fix("Use a Pod, a Deployment or a Job without schedulerName."))
	}
	reached := c.reach(role, at, "has DRA", Claims)
	if class.Mode == ascend.ModeHard && len(reached) > 0 {
		c.checkHardClaimUser(role, users, reached[0])
	}
}

func (c *checker) checkHardClaimUser(role Role, users []corev1.Container, n nodes) {
	named := ptr.Deref(role.Template.Spec.RuntimeClassName, "")
	if n.Runtime == ByClass && named != n.RuntimeClass {
		c.report(problem(BadRuntime, role.specAt().Child("runtimeClassName"), "only the Ascend runtime makes a hard vNPU").
			fix("Write `runtimeClassName: %s`.", n.RuntimeClass))
	}
	for _, container := range users {
		security := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
		added := ptr.Deref(security.Capabilities, corev1.Capabilities{}).Add
		if !slices.Contains(added, hardVNPUCapability) && !isPrivileged(&container) {
			c.report(problem(Fragile, role.specAt().Child("containers"), "the driver's guide gives a container with a hard vNPU %s, and %q lacks it",
				hardVNPUCapability, container.Name).causing(NoDevices).fix("Add it to the container's securityContext.capabilities."))
		}
	}
}

const hardVNPUCapability = "SYS_ADMIN"
