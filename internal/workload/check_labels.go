package workload

import (
	"slices"
	"strconv"

	"github.com/npu-render/npu-render/internal/ascend"
)

// optionalLabels are the labels whose unknown values the scheduler passes over in silence.
var optionalLabels = []struct {
	key       string
	values    []string
	otherwise string
}{
	{"fault-scheduling", []string{"grace", "force", "off"}, "the job is not rescheduled after a fault"},
	{"pod-rescheduling", []string{"on", "off"}, "a fault restarts the whole job"},
	{subHealthLabel, append([]string{"ignore"}, avoidSubHealth...), "the job ignores sub-healthy nodes"},
}

const subHealthLabel = "subHealthyStrategy"

var avoidSubHealth = []string{"graceExit", "forceExit", "hotSwitch"}

// AvoidsSubHealthyNodes reports whether the scheduler keeps the workload off a node that has a sub-healthy card.
func (w Workload) AvoidsSubHealthyNodes(s Stack) bool {
	return slices.Contains(avoidSubHealth, w.AsScheduled(s).Labels[subHealthLabel])
}

func (c *checker) checkOptionalLabels() {
	for _, label := range optionalLabels {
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
