package workload

import (
	"slices"
	"strconv"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// optionalLabel is a label whose unknown values the scheduler passes over in silence.
type optionalLabel struct {
	key    string
	values []string
	// otherwise says what happens with any other value.
	otherwise string
}

func faultLabel(release version.Version) optionalLabel {
	label := optionalLabel{"fault-scheduling", []string{"grace", "force", "off"}, "the job is not rescheduled after a fault"}
	if version.From("26.1.0").Has(release) {
		label.values = append(label.values, "external-grace", "external-force")
	}
	return label
}

var podFaultLabel = optionalLabel{"pod-rescheduling", []string{"on", "off"}, "a fault restarts the whole job"}

// avoidsSubHealthByDefault is the span in which a job that names no strategy gets graceExit. Later it gets ignore.
var avoidsSubHealthByDefault = version.Before("7.0.RC1")

func subHealthLabel(release version.Version) optionalLabel {
	label := optionalLabel{"subHealthyStrategy", []string{"ignore", "graceExit", "forceExit"}, "the job ignores sub-healthy nodes"}
	if avoidsSubHealthByDefault.Has(release) {
		label.otherwise = "the job leaves sub-healthy nodes, as under graceExit"
	}
	if version.From("7.2.RC1").Has(release) {
		label.values = append(label.values, "hotSwitch")
	}
	return label
}

// AvoidsSubHealthyNodes reports whether the scheduler keeps the workload off a node that has a sub-healthy card.
func (w Workload) AvoidsSubHealthyNodes(s Stack) bool {
	label := subHealthLabel(s.Release)
	if strategy := w.AsScheduled(s).Labels[label.key]; slices.Contains(label.values, strategy) {
		return strategy != "ignore"
	}
	return avoidsSubHealthByDefault.Has(s.Release)
}

func (c *checker) checkOptionalLabels() {
	for _, label := range []optionalLabel{faultLabel(c.stack.Release), podFaultLabel, subHealthLabel(c.stack.Release)} {
		if value, set := c.job.Labels[label.key]; set && !slices.Contains(label.values, value) {
			c.report(problem(Ignored, c.labelAt(label.key), "the scheduler does not know %q, so %s", value, label.otherwise).
				fix("Write %s, the same everywhere in the job.", oneOf(label.values)))
		}
	}
	const retries = "fault-retry-times"
	if value, set := c.job.Labels[retries]; set {
		if _, err := strconv.Atoi(value); err != nil {
			c.report(problem(Ignored, c.labelAt(retries), "%q is no number, so the job is not retried", value).fix("Write a whole number."))
		}
	}
	schemas := []string{"normal-schema", "large-model-schema"}
	switch value, set := c.job.Labels[ascend.SwitchAffinityLabel]; {
	case !set, value == "null":
	case slices.Contains(schemas, value):
		c.report(problem(Fragile, c.labelAt(ascend.SwitchAffinityLabel),
			"switch affinity works only if the cluster has the ConfigMap basic-tor-node-cm, which the stack does not make").
			fix("Describe your switches in that ConfigMap, or remove the label."))
	default:
		c.report(problem(BadLayout, c.labelAt(ascend.SwitchAffinityLabel), "the scheduler refuses the switch affinity %q", value).
			fix(`Write normal-schema, large-model-schema or "null".`))
	}
}
