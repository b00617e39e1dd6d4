package workload

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// This file holds what the trainer refuses in an AscendJob.

const (
	worker      = "Worker"
	mostWorkers = 20000
)

// leaders gives each framework's role beside the workers.
var leaders = map[string]string{"pytorch": "Master", "mindspore": "Scheduler", "tensorflow": "Chief"}

var labelsAt = field.NewPath("metadata", "labels")

func (c *checker) checkAscendJob() {
	if c.SuccessPolicy != "" && c.SuccessPolicy != "AllWorkers" {
		c.report(problem(Refused, spec.Child("successPolicy"), "the trainer does not know the success policy %q", c.SuccessPolicy).
			fix("Write AllWorkers, or remove the field."))
	}
	c.checkScalingLabels()
	for _, role := range c.Roles {
		c.checkAscendRole(role)
	}
	framework := c.Labels[ascend.FrameworkLabel]
	if leader, known := leaders[framework]; known {
		c.checkRolesFit(framework, leader)
		return
	}
	c.report(problem(Refused, labelsAt.Key(ascend.FrameworkLabel), "the trainer refuses a job whose label framework is %q", framework).
		fix("Set it to %s.", oneOf(slices.Sorted(maps.Keys(leaders)))))
}

func (c *checker) checkAscendRole(role Role) {
	if role.Replicas < 0 || role.Replicas > mostWorkers {
		c.report(problem(Refused, role.At.Child("replicas"), "the trainer refuses %d replicas", role.Replicas).
			fix("Write a number from 0 to %d.", mostWorkers))
	}
	containers, at := role.Template.Spec.Containers, role.specAt().Child("containers")
	i := slices.IndexFunc(containers, func(container corev1.Container) bool { return container.Name == ascend.TrainerContainer })
	switch {
	case i < 0:
		c.report(problem(Refused, at, "the trainer refuses a role without a container named %s", ascend.TrainerContainer).
			fix("Give that name to the container that trains."))
	case containers[i].Image == "":
		c.report(problem(Refused, at.Index(i).Child("image"), "the trainer refuses a container without an image").fix("Name the image."))
	}
}

func (c *checker) checkRolesFit(framework, leader string) {
	hasLeader, workersChips := false, 0
	for _, role := range c.Roles {
		switch {
		case role.Name == worker:
			workersChips += role.Replicas * role.Count()
		case role.Name != leader:
			c.report(problem(Refused, role.At, "a %s job has no role %q", framework, role.Name).fix("Use %s and %s.", leader, worker))
			return
		case role.Replicas != 1:
			c.report(problem(Refused, role.At.Child("replicas"), "a job has exactly one %s, not %d", leader, role.Replicas).
				fix("Set it to 1, and put the other pods under %s.", worker))
		}
		hasLeader = hasLeader || role.Name == leader
	}
	managesAlone := framework == "mindspore" && workersChips <= 1
	if !hasLeader && !managesAlone {
		c.report(problem(Refused, spec.Child("replicaSpecs"), "the trainer refuses this %s job, because it has no %s", framework, leader).
			fix("Add the role %s, with one replica.", leader))
	}
}

// checkScalingLabels covers the labels of MindIE's job groups, and of the Ascend 950's networks.
func (c *checker) checkScalingLabels() {
	const scalingRule, scaleOutType = "mind-cluster/scaling-rule", "scaleout-type"
	if _, scales := c.Labels[scalingRule]; scales && version.From("7.1.RC1").Has(c.stack.Release) {
		for _, needed := range []string{"mind-cluster/group-name", "jobID"} {
			if _, set := c.Labels[needed]; !set {
				c.report(problem(Refused, labelsAt.Key(scalingRule), "the trainer refuses a scaling rule without the label %s", needed).
					fix("Add that label."))
			}
		}
	}
	network := c.Labels[scaleOutType]
	isKnown := slices.Contains([]string{"", "ROCE", "UBOE"}, strings.ToUpper(network))
	if !isKnown && version.From("26.0.0").Has(c.stack.Release) {
		c.report(problem(Refused, labelsAt.Key(scaleOutType), "the trainer does not know the network %q", network).
			fix("Write ROCE or UBOE."))
	}
}
