package nodetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/workload"
)

// subject is a node as it stands before its test.
type subject struct {
	// Result has no Verdict if there is a pod to run.
	Result
	pod  *corev1.Pod
	chip node.Chip
}

func (s subject) testable() bool { return s.pod != nil }

func (s subject) String() string {
	return fmt.Sprintf("%s (pool %s): %d of %d cards", s.Node, s.Pool, s.Cards, s.Of)
}

// nodeState is what has been read of a node.
type nodeState struct {
	stack.Node
	row  status.Node
	jobs []*corev1.Pod
	// named is true if the user asked for this very node, which is then tested although it is closed to jobs.
	named bool
}

// isJob leaves out the pods of tests, which the next one replaces.
func (t *Tester) isJob(pod *corev1.Pod) bool {
	return !t.Owns(pod) && len(t.live.JobsAmong([]*corev1.Pod{pod}, stack.UsesNPUs)) > 0
}

// recentSurvey shares one reading among the nodes for a while, since ClusterD publishes its view of all of them together.
func (t *Tester) recentSurvey(ctx context.Context) (*status.Survey, error) {
	const intervals = 15
	t.surveying <- struct{}{}
	defer func() { <-t.surveying }()
	if time.Since(t.surveyedAt) > intervals*t.client.Interval {
		survey, err := status.NewSurvey(ctx, t.client, t.live)
		if err != nil {
			return nil, err
		}
		t.survey, t.surveyedAt = survey, time.Now()
	}
	return t.survey, nil
}

// examine reads one node anew.
func (t *Tester) examine(ctx context.Context, name string, named bool) (subject, error) {
	raw, err := t.client.Node(ctx, name)
	if apierrors.IsNotFound(err) {
		return subject{Result: Result{Node: name}.notTested("the node has been deleted")}, nil
	}
	if err != nil {
		return subject{}, err
	}
	pods, err := t.client.PodsOn(ctx, name)
	if err != nil {
		return subject{}, err
	}
	n, jobs := stack.NewNode(raw), slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !t.isJob(pod) })
	survey, err := t.recentSurvey(ctx)
	if err != nil {
		return subject{}, err
	}
	return t.judge(nodeState{n, survey.Row(n, jobs), jobs, named}), nil
}

// judge writes a node's pod, or gives the verdict that needs none.
func (t *Tester) judge(n nodeState) subject {
	result := Result{Node: n.Name, Pool: n.Pool(), Of: n.row.Cards.Expected}
	pool, poolErr := t.poolOf(n.Node)
	closedBy := t.closedBy(n, pool)
	switch {
	case n.HeldByUpgrade() && !t.forUpgrade:
		result = result.notTested("an upgrade holds it")
	case n.InMaintenance():
		result = result.notTested("it is in maintenance, so no device plugin runs")
	case !n.named && n.Spec.Unschedulable:
		result = result.notTested("it is cordoned; name it to test it")
	case errors.Is(poolErr, errOtherPlugin):
		result = result.notTested(poolErr.Error())
	case !n.Up(), n.row.Cards.Healthy == 0:
		result = result.failed(StageNode, "the scheduler can use none of its cards: "+describe(n.row))
	case closedBy != nil && closedBy.Key == t.live.Gate().Key:
		result = result.failed(StageNode, "the gate keeps jobs off it; name it to test it all the same: "+describe(n.row))
	case closedBy != nil:
		result = result.notTested("it has the taint " + closedBy.ToString())
	case poolErr != nil:
		result = result.notTested(poolErr.Error())
	default:
		return t.prepare(n, pool, result)
	}
	return subject{Result: result}
}

func (t *Tester) prepare(n nodeState, pool workload.Pool, result Result) subject {
	if pod := jobWithoutRequest(n.jobs); pod != nil {
		why := fmt.Sprintf("%s/%s %s, so no card is known to be free", pod.Namespace, pod.Name, stack.UsesNPUs(pod))
		return subject{Result: result.notTested(why)}
	}
	request, err := t.requestFor(n, pool)
	if err != nil {
		return subject{Result: result.notTested(err.Error())}
	}
	pod, err := t.write(n.Node, pool, request)
	if err != nil {
		return subject{Result: result.notTested(err.Error())}
	}
	if n.named {
		anyNoSchedule := corev1.Toleration{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, anyNoSchedule)
	}
	result.Cards = request.cards
	if n.row.Ready != string(corev1.ConditionTrue) {
		result.Detail = shortened("but the node is not ready: " + describe(n.row))
	}
	return subject{result, pod, pool.Chip}
}

func describe(row status.Node) string { return fmt.Sprintf("%s [%s]", row.Message, row.Reason) }

// closedBy returns a taint that keeps the test's pod off a node, or nil.
func (t *Tester) closedBy(n nodeState, pool workload.Pool) *corev1.Taint {
	for _, taint := range n.Spec.Taints {
		isPools := stack.HasTaint(pool.Taints, &taint)
		overruled := n.named && taint.Effect == corev1.TaintEffectNoSchedule
		if !isPools && !overruled && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			return &taint
		}
	}
	return nil
}

// jobWithoutRequest returns a job that reaches cards without requesting them, or nil. A DaemonSet's pod is taken for a monitor.
func jobWithoutRequest(jobs []*corev1.Pod) *corev1.Pod {
	for _, pod := range jobs {
		if stack.CountNPUs(limitsOf(pod)) == 0 && stack.ControllerOf(pod).Kind != kinds.DaemonSet.Kind {
			return pod
		}
	}
	return nil
}

var errOtherPlugin = errors.New("it offers its cards through vNPU or DRA, for which there is no test; try `npu-render example`")

// poolOf returns a node's pool, narrowed down to what that node is.
func (t *Tester) poolOf(n stack.Node) (workload.Pool, error) {
	pool, found := forjobs.PoolOf(t.rules, n)
	return t.narrow(pool, found, n)
}

// narrow fills in what the policy leaves open about a node's pool.
func (t *Tester) narrow(pool workload.Pool, found bool, n stack.Node) (workload.Pool, error) {
	if pool.Offer.IsOtherPlugin() || n.Plugin() != node.PluginDefault {
		return pool, errOtherPlugin
	}
	if !found {
		return pool, fmt.Errorf("its label %s names none of the stack's pools", node.LabelPool)
	}
	pool.Devices = cmp.Or(pool.Devices, n.Report.Expected)
	pool.AcceleratorType = cmp.Or(n.Labels[ascend.LabelAcceleratorType], pool.AcceleratorType)
	pool.Chip = cmp.Or(pool.Chip, n.Report.Chip)
	if pool.Chip != "" {
		return pool, nil
	}
	// Without an agent, only the resource tells.
	for _, chip := range t.rules.ChipsOf(pool) {
		if amount(n.Status.Capacity, chip.Resource()) > 0 {
			pool.Chip = chip
			return pool, nil
		}
	}
	return pool, fmt.Errorf("its chip is not known; set it for pool %q in the policy", pool.Name)
}
