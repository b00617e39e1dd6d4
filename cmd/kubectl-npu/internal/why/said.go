package why

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
)

// This file reads what the scheduler has recorded.

// stage is the step of the scheduler's work at which a job was turned down.
type stage int

const (
	atAdmission stage = iota
	atValidation
	atNodes
)

type schedulerMessage struct {
	stage   stage
	message string
}

// gangReason is that of the condition which Volcano writes in every cycle, whatever the cause.
const gangReason = "NotEnoughResources"

var (
	// generic matches the messages that name no cause.
	generic = regexp.MustCompile(`tasks in gang unschedulable|can possibly be assigned to|^all nodes are unavailable\.?$|^$`)
	// wrapped is how the plugin gives a node's cause up to 7.3.
	wrapped = regexp.MustCompile(`node check failed\. for details,log by search keywords <(?:checkNodeNPUByTask : )?(.*?)> in volcano's log`)
	// aboutNodes matches a summary of the nodes, and an ordering of them that has failed.
	aboutNodes = regexp.MustCompile(`nodes are (un)?available|select super pod failed|not enough node|selectNode`)
)

// schedulerSays returns the causes that the scheduler gave in its last cycle.
func (q *inquiry) schedulerSays() []schedulerMessage {
	var said []schedulerMessage
	if q.group != nil {
		said = currentMessages(q.group)
	}
	// The scheduler does not look at the pods of a group that it has not admitted, so their conditions may be old.
	if len(said) > 0 || q.isUnadmitted() {
		return said
	}
	for _, pod := range slices.Concat(q.inQuestion(isUnplaced), q.unplaced()) {
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && !generic.MatchString(c.Message) {
				return []schedulerMessage{{atNodes, wrapped.ReplaceAllString(c.Message, "$1")}}
			}
		}
	}
	return nil
}

// currentMessages picks the conditions of the last cycle. The plugin never removes those of earlier ones.
func currentMessages(group *livejob.Group) []schedulerMessage {
	conditions := group.Status.Conditions
	if len(conditions) == 0 {
		return nil
	}
	// Times are in whole seconds, and two cycles can share one. The gang's condition is never the older of the two.
	newest := conditions[0]
	for _, c := range conditions {
		winsTie := c.Time.Equal(&newest.Time) && c.Reason == gangReason
		if c.Time.After(newest.Time.Time) || winsTie {
			newest = c
		}
	}
	var said []schedulerMessage
	for _, c := range conditions {
		at := stageOf(c)
		isCurrent := c.Cycle == newest.Cycle && (at == atAdmission) != group.Admitted()
		if isCurrent && c.Type == "Unschedulable" && c.Status == string(corev1.ConditionTrue) && !generic.MatchString(c.Message) {
			said = append(said, schedulerMessage{at, strings.TrimRight(wrapped.ReplaceAllString(c.Message, "$1"), ", ")})
		}
	}
	return said
}

// stageOf goes by the reason from 26.0.0 on. Before, the reason only repeats the message.
func stageOf(c livejob.GroupCondition) stage {
	switch {
	case c.Reason == "JobEnqueueFailed":
		return atAdmission
	case c.Reason == "NodePredicateFailed", c.Reason == "BatchOrderFailed", aboutNodes.MatchString(c.Message):
		return atNodes
	}
	return atValidation
}

// jobInvalid finds a job that the scheduler refuses before it looks at any node, by a rule that we do not know.
func (q *inquiry) jobInvalid() []Cause {
	// It also refuses a job that lacks pods, which has a cause of its own.
	if q.lacksPods() || !slices.ContainsFunc(q.schedulerSays(), func(s schedulerMessage) bool { return s.stage == atValidation }) {
		return nil
	}
	return q.schedulersCause()
}

// schedulersCause gives the scheduler's own words as the cause.
func (q *inquiry) schedulersCause() []Cause {
	var causes []Cause
	for _, said := range q.schedulerSays() {
		cause := codeSchedulerRefuses.because("the scheduler says: %s", said.message)
		switch said.stage {
		case atAdmission:
			cause = codeTooFewFree.because("the cluster has too few free cards; the scheduler says: %s", said.message)
		case atValidation:
			cause = cause.next("correct the job, and create it again; npu-render example prints one that runs")
		}
		causes = append(causes, cause)
	}
	q.answer.Scheduler = nil
	return causes
}
