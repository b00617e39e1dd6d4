package workload

import (
	"slices"
	"strconv"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// checkGang checks the queue and the gang size.
func (c *checker) checkGang() {
	switch {
	case !c.stack.Volcano:
	case c.Kind.HasOwnGroup():
		c.checkOwnGroup()
		c.checkNeedlessGangAnnotation()
	case c.usesVolcano():
		c.checkGangAnnotation()
	}
}

// unlessWebhook softens a problem that Volcano's webhook would mend, if the user's own Volcano may have one.
func (c *checker) unlessWebhook(p Problem) Problem {
	if c.Kind == VolcanoJob && c.stack.UsersVolcano {
		return fragile(p, "it runs only if your Volcano has its admission webhook")
	}
	return p
}

func (c *checker) checkOwnGroup() {
	at := spec
	if c.Kind == AscendJob {
		at = spec.Child("runPolicy", "schedulingPolicy")
	}
	if c.QueueName(c.stack) == "" {
		c.report(c.unlessWebhook(problem(BadGang, at.Child("queue"), "a job without a queue gets no pods").
			causing(NoPods).fix("Write `queue: %s`.", ascend.DefaultQueue)))
	}
	pods, _ := c.Pods()
	at = at.Child("minAvailable")
	webhookChecks := c.stack.WebhookChecks != nil && c.isToBeAdmitted()
	switch size := c.GangSize(c.stack); {
	case size > pods && !c.usesVolcano() && !webhookChecks:
		c.report(problem(Ignored, at, "only Volcano waits for a gang, and this one has %d pods in a job of %d", size, pods).
			fix("Set minAvailable to %d.", pods))
	case size > pods:
		c.report(problem(BadGang, at, "the gang waits for %d pods, and the job has %d", size, pods).fix("Set minAvailable to %d.", pods))
	case pods == 0:
	case size <= 0:
		c.unpicked = append(c.unpicked, c.unlessWebhook(
			problem(BadGang, at, "without minAvailable the scheduler sees no NPU job, and picks no cards").fix("Set minAvailable to %d.", pods)))
	case c.Total(c.stack) == 0:
		c.unpicked = append(c.unpicked,
			problem(BadGang, at, "the first %d pods ask for no NPU, so the scheduler sees no NPU job and picks no cards", size).
				fix("Set minAvailable to %d.", pods))
	}
	if c.Kind == VolcanoJob {
		c.checkTaskNames()
	}
}

func (c *checker) checkTaskNames() {
	var names []string
	for _, task := range c.Roles {
		at := task.At.Child("name")
		switch {
		case task.Name == "" && c.getsDefaults(c.stack):
		case task.Name == "":
			c.report(c.unlessWebhook(problem(BadGang, at, "the scheduler never finds the pods of a task without a name").fix("Name the task.")))
		case slices.Contains(names, task.Name):
			c.report(problem(BadGang, at, "an earlier task is also named %q, so their pods would have the same names", task.Name).
				fix("Give each task its own name."))
		}
		names = append(names, task.Name)
	}
}

func (c *checker) checkGangAnnotation() {
	role := c.Roles[0]
	text, set := role.Template.Annotations[ascend.GangSizeAnnotation]
	at := role.annotationAt(ascend.GangSizeAnnotation)
	size, err := strconv.Atoi(text)
	switch {
	case !set:
	case !wiring.Policies.Has(c.stack.Release):
		c.report(problem(Ignored, at, "the scheduler of %s does not read this annotation", c.stack.Release).fix("Remove it, or move to 7.3.0."))
	case err != nil:
		c.report(problem(BadGang, at, "the scheduler refuses the gang size %q", text).fix("Write a whole number from 1 to %d.", role.Replicas))
	case size > role.Replicas && role.Replicas > 0:
		c.report(problem(BadGang, at, "the gang waits for %d pods, and there are %d", size, role.Replicas).
			fix("Write at most %d.", role.Replicas))
	case size <= 0:
		c.unpicked = append(c.unpicked, problem(BadGang, at, "with a gang of %d the scheduler sees no NPU job, and picks no cards", size).
			fix("Write a whole number from 1 to %d.", role.Replicas))
	}
}

// checkNeedlessGangAnnotation covers the annotation on a kind that has minAvailable. It replaces a minAvailable of 1, and no other.
func (c *checker) checkNeedlessGangAnnotation() {
	text, set := c.job.Annotations[ascend.GangSizeAnnotation]
	if !set || !c.usesVolcano() || !wiring.Policies.Has(c.stack.Release) {
		return
	}
	const remove = "Remove the annotation: minAvailable is this kind's gang size."
	at := c.annotationAt(ascend.GangSizeAnnotation)
	pods, _ := c.Pods()
	switch size, err := strconv.Atoi(text); {
	case err != nil:
		c.report(problem(BadGang, at, "the scheduler refuses the gang size %q", text).fix(remove))
	case size > pods && c.GangSize(c.stack) == 1:
		c.report(problem(BadGang, at, "the gang waits for %d pods, and the job has %d", size, pods).fix(remove))
	}
}
