package workload

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// This file holds what goes wrong once a scheduler has put a pod on a node.

// checkWhereReached reports what goes wrong on the nodes that a role can reach. It is only a
// warning if the role runs on some of them.
func (c *checker) checkWhereReached(reached []nodes, role Role) {
	var problems []Problem
	var runsOn []string
	for _, n := range reached {
		here := slices.Concat(c.admissionOn(n), c.schedulerOn(n, role), c.sharingOn(n, role), c.runtimeOn(n, role), c.variableOn(n, role))
		if !slices.ContainsFunc(here, func(p Problem) bool { return p.Rule.StopsJob() }) {
			runsOn = append(runsOn, n.Name)
		}
		problems = append(problems, here...)
	}
	problems = append(problems, c.otherHardware(reached, role)...)
	// Many pools can have the same problem.
	type place struct {
		rule  Rule
		field string
	}
	seen := map[place]bool{}
	for _, p := range problems {
		if len(runsOn) > 0 {
			p = fragile(p, fmt.Sprintf("it runs only if it lands on other nodes, such as some in pool %q", runsOn[0]))
		}
		if at := (place{p.Rule, p.Field}); !seen[at] {
			seen[at] = true
			c.report(p)
		}
	}
}

func (c *checker) schedulerAt(role Role) *field.Path {
	isSetOnJob := c.Kind == VolcanoJob || c.SchedulerName != ""
	switch pod := role.Template.Spec; {
	case pod.NodeName != "":
		return role.specAt().Child("nodeName")
	case isSetOnJob && pod.SchedulerName == "":
		return spec.Child("schedulerName")
	}
	return role.specAt().Child("schedulerName")
}

func (c *checker) schedulerOn(n nodes, role Role) []Problem {
	at, name, requests := c.schedulerAt(role), c.Scheduler(role, c.stack), role.Requests()
	switch {
	case name == ascend.Volcano && !c.stack.Volcano && role.Template.Spec.NodeName == "":
		return []Problem{problem(BadScheduler, at, "the stack has no Volcano, so nothing schedules the pods").fix("Remove the line.")}
	case ascend.SliceOf(requests[0].Resource) != "", n.offer == UsersPlugin:
		return nil
	case !n.VolcanoPicks && c.underVolcano(role):
		return []Problem{problem(Fragile, at, "in pool %q the kubelet picks the cards, and may pick others than Volcano has booked", n.Name).
			fix("Use a Pod or a Deployment without schedulerName.")}
	case !n.VolcanoPicks:
		return nil
	}
	var problems []Problem
	for _, p := range c.whyUnpicked(role) {
		p.Effect = FailsAtKubelet
		// The device plugin needs nobody's choice to hand out all its cards.
		if takesAll := len(requests) == 1 && role.Count() == n.Devices && n.offer == WholeCards; takesAll {
			p = fragile(p, "it runs only because it takes a whole node")
		} else if p.Rule.StopsJob() {
			p.Message += `; the pods fail at the kubelet with "not get valid pod"`
		}
		problems = append(problems, p)
	}
	return problems
}

// whyUnpicked says why the device plugin would find no cards that Volcano has chosen for a role's containers.
func (c *checker) whyUnpicked(role Role) []Problem {
	at, name, requests := c.schedulerAt(role), c.Scheduler(role, c.stack), role.Requests()
	switch {
	case role.Template.Spec.NodeName != "":
		return []Problem{problem(BadScheduler, at, "a pod that names its node goes round Volcano, which picks the cards").
			fix("Select the node by its label %s, with `schedulerName: %s`.", corev1.LabelHostname, ascend.Volcano)}
	case name != ascend.Volcano:
		p := problem(BadScheduler, at, "the pods go to %s, and only Volcano picks cards", name).fix("Write `schedulerName: %s`.", ascend.Volcano)
		if name == corev1.DefaultSchedulerName && role.Template.Spec.SchedulerName == "" && c.SchedulerName == "" {
			p = c.unlessWebhook(p)
		}
		return []Problem{p}
	case len(requests) > 1:
		return append(slices.Clone(c.unpicked),
			problem(BadResource, requests[1].resourceAt(), "Volcano picks one set of cards for a pod, and two containers ask for some").
				fix("Ask for all the cards in one container."))
	}
	return c.unpicked
}

// otherHardware warns of a layout that the scheduler applies although it is made for other servers.
func (c *checker) otherHardware(reached []nodes, role Role) []Problem {
	if c.wiring == nil || c.wiring.Chips == nil || !c.underVolcano(role) {
		return nil
	}
	if slices.ContainsFunc(reached, func(n nodes) bool { return c.wiring.IsFor(n.chip, n.Devices) || c.source == wiring.ByType }) {
		return nil
	}
	n := reached[0]
	return []Problem{problem(Fragile, c.layoutAt(), "%s is made for other servers than the %s nodes of pool %q",
		c.describeLayout(), n.chip, n.Name).fix("%s", c.layoutAdvice(n))}
}

func (c *checker) runtimeOn(n nodes, role Role) []Problem {
	at, class := role.specAt().Child("runtimeClassName"), ptr.Deref(role.Template.Spec.RuntimeClassName, "")
	const without = "the containers start without the driver and the cards"
	writeClass := fmt.Sprintf("Write `runtimeClassName: %s`.", n.RuntimeClass)
	switch {
	case class == n.RuntimeClass, class == "" && n.Runtime == ByDefault, class == "" && bringsDriver(role):
		return nil
	case n.RuntimeClass == "":
		return []Problem{problem(Fragile, at, "the policy knows no RuntimeClass for pool %q, so the cluster must have %q", n.Name, class).
			causing(NoPods).fix("Name it in the policy's ociRuntime.existingClass, or remove the line.")}
	case class != "":
		return []Problem{problem(BadRuntime, at, "%q is not the Ascend runtime's class, so the pods are refused, or %s", class, without).
			fix("%s", writeClass)}
	}
	p := problem(BadRuntime, at, "without the Ascend runtime's class, %s", without).fix("%s", writeClass)
	if n.Runtime == UsersRuntime {
		p = fragile(p, "it runs only if that runtime is your engine's default")
	}
	return []Problem{p}
}

// bringsDriver recognises a pod that does the runtime's work: it is privileged, and mounts the host's driver.
func bringsDriver(role Role) bool {
	return isPrivileged(role.Requests()[0].Container) && slices.ContainsFunc(role.Template.Spec.Volumes, func(v corev1.Volume) bool {
		return v.HostPath != nil && strings.HasPrefix(v.HostPath.Path, ascend.InstallRoot)
	})
}

func isPrivileged(container *corev1.Container) bool {
	return container.SecurityContext != nil && ptr.Deref(container.SecurityContext.Privileged, false)
}

// annotationField is the path by which a variable takes the cards that Volcano chose.
func annotationField(resource string) string { return "metadata.annotations['" + resource + "']" }

// variableOn checks the variable by which the runtime picks a container's cards. A pod's own value replaces the device plugin's.
func (c *checker) variableOn(n nodes, role Role) []Problem {
	const name = ascend.VisibleDevicesVariable
	request := role.Requests()[0]
	volcanoAnnotates := c.usesVolcano() && c.underVolcano(role) && c.wiring != nil
	if c.trainerSetsVariable(request) && !volcanoAnnotates {
		return []Problem{problem(BadRuntime, request.At.Child("resources", "requests"),
			"the trainer fills %s from an annotation that Volcano does not write here, so the containers get no cards", name).
			fix("Have Volcano pick the cards, or request some cpu too: the trainer then leaves the variable alone.")}
	}
	i := slices.IndexFunc(request.Container.Env, func(v corev1.EnvVar) bool { return v.Name == name })
	if i < 0 || n.offer == UsersPlugin {
		return nil
	}
	variable, at := request.Container.Env[i], request.At.Child("env").Index(i)
	switch from := variable.ValueFrom; {
	case from == nil || from.FieldRef == nil:
		return []Problem{problem(Fragile, at, "a fixed %s gives the container those cards, whichever it was allotted", name).
			causing(NoDevices).fix("Remove the variable.")}
	case !volcanoAnnotates:
		return []Problem{problem(BadRuntime, at, "no scheduler writes this pod's cards to an annotation, so %s is empty and gives it none", name).
			fix("Remove the variable.")}
	case from.FieldRef.FieldPath != annotationField(request.Resource):
		return []Problem{problem(BadRuntime, at, "Volcano writes the pod's cards to the annotation %s, so %s is empty and gives it none",
			request.Resource, name).fix("Write `fieldPath: %q`.", annotationField(request.Resource))}
	}
	return nil
}

// trainerSetsVariable follows the trainer, which takes any other request, even for cpu, as a sign of a vNPU.
func (c *checker) trainerSetsVariable(request Request) bool {
	isWhole := slices.Contains(ascend.WholeResources(), request.Resource) && !c.asksForSoftShare()
	onlyNPUs := len(request.Container.Resources.Requests) == 1 && len(c.unpicked) == 0
	isLoneMindSpore := c.Labels[ascend.FrameworkLabel] == "mindspore" && len(c.Roles) == 1 && c.Roles[0].Name == worker
	trainerSetsUp := c.Kind == AscendJob && request.Container.Name == ascend.TrainerContainer && !isLoneMindSpore
	return trainerSetsUp && isWhole && onlyNPUs
}
