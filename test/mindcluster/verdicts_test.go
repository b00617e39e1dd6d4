//go:build vendorsuite

package mindcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// compare brings about some situations, each on its own server, and sees which cards the scheduler
// then uses. Our verdicts are held against what it did, not against what the situation expects.
func (s *suite) compare(t *testing.T, situations []situation) {
	for _, one := range situations {
		if one.cause != nil {
			one.cause(t, s.Servers[one.server])
		}
	}
	for _, one := range situations {
		s.awaitLevels(t, one.server, one.published)
	}
	filled := s.fillEveryCard(t)

	// The verdicts have had the time of the jobs to settle, so all of them share one wait.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for _, one := range situations {
		t.Run(one.name, func(t *testing.T) {
			server := s.Servers[one.server].Hardware
			used := slices.Compact(slices.Clone(filled[one.server]))
			t.Logf("jobs got the cards %v", filled[one.server])
			// Volcano may place a job that is left over on a card that has one already.
			everyShareUsed := len(filled[one.server]) >= len(used)*jobsPerCard(server)
			if !sameCards(used, except(server, one.refused)) || !everyShareUsed {
				t.Errorf("the scheduler placed jobs on the cards %v, and was expected to refuse just %v", filled[one.server], one.refused)
			}
			knownToNode := used
			if one.onlyClusterDKnows {
				knownToNode = except(server, nil)
			}
			if err := testtool.Poll(ctx, func() error { return s.agentAgrees(t.Context(), server, knownToNode, one.reason) }); err != nil {
				t.Error(err)
			}
			if err := testtool.Poll(ctx, func() error { return s.statusAgrees(t, server, used) }); err != nil {
				t.Error(err)
			}
		})
	}
}

// except lists a server's cards but for some.
func except(server vendorrig.Hardware, left []int) (others []int) {
	for card := range server.Cards {
		if !slices.Contains(left, card) {
			others = append(others, card)
		}
	}
	return others
}

func sameCards(a, b []int) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// readiness is the promise under test: a node is ready if the scheduler uses all its cards.
func readiness(server vendorrig.Hardware, used []int) corev1.ConditionStatus {
	if len(used) == server.Cards {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// agentAgrees checks the Node's condition and report against the cards that got a job.
func (s *suite) agentAgrees(ctx context.Context, server vendorrig.Hardware, used []int, reason node.Reason) error {
	n, err := s.Client.CoreV1().Nodes().Get(ctx, server.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	text := n.Annotations[node.AnnotationReport]
	var report node.Report
	if err := json.Unmarshal([]byte(text), &report); err != nil {
		return fmt.Errorf("read the agent's report: %w", err)
	}
	var blamed []int
	for _, fault := range slices.Concat(report.Faults, report.Withheld) {
		blamed = append(blamed, cardNumbers(fault.Card)...)
	}
	if report.Healthy != len(used) || !sameCards(blamed, except(server, used)) {
		return fmt.Errorf("the scheduler uses the cards %v, and the agent reports %s", used, text)
	}
	return hasCondition(n, readiness(server, used), reason, "")
}

func hasCondition(n *corev1.Node, status corev1.ConditionStatus, reason node.Reason, inMessage string) error {
	index := slices.IndexFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == node.ConditionReady })
	if index < 0 {
		return fmt.Errorf("%s has no NPUReady", n.Name)
	}
	got := n.Status.Conditions[index]
	if got.Status != status || got.Reason != string(reason) || !strings.Contains(got.Message, inMessage) {
		return fmt.Errorf("NPUReady of %s is %s, %s: %s; want %s, %s: %s", n.Name, got.Status, got.Reason, got.Message, status, reason, inMessage)
	}
	return nil
}

// statusReport is the part of "kubectl npu status NODE" that the suite reads.
type statusReport struct {
	Nodes []struct {
		Ready  string
		Usable []string
		Cards  struct{ Healthy int }
	}
	Problems []struct{ Code, Next string }
}

// askPlugin runs "kubectl npu" and decodes its report, which it also prints when it exits with 1.
func (s *suite) askPlugin(t *testing.T, report any, args ...string) error {
	command := exec.Command(testtool.Program(t, "kubectl-npu"), append(args, "-o", "json", "--kubeconfig", s.Kubeconfig)...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	text, exit := command.Output()
	if err := json.Unmarshal(text, report); err != nil {
		return errors.Join(fmt.Errorf("%s printed no report: %s%s", args[0], text, &stderr), exit, err)
	}
	return nil
}

func (s *suite) status(t *testing.T, server string) (report statusReport, err error) {
	if err = s.askPlugin(t, &report, "status", server); err == nil && len(report.Nodes) != 1 {
		err = fmt.Errorf("status reports on %d nodes, want 1", len(report.Nodes))
	}
	return report, err
}

// statusAgrees checks "kubectl npu status" against the cards that got a job.
func (s *suite) statusAgrees(t *testing.T, server vendorrig.Hardware, used []int) error {
	report, err := s.status(t, server.Name)
	if err != nil {
		return err
	}
	got := report.Nodes[0]
	sameCount := got.Cards.Healthy == len(used)
	if !sameCount || !sameCards(cardNumbers(strings.Join(got.Usable, ",")), used) || got.Ready != string(readiness(server, used)) {
		return fmt.Errorf("the scheduler uses the cards %v, and status says %+v", used, report)
	}
	return nil
}
