package nodetest

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// ForUpgrade returns a tester for the nodes that the caller holds. Its level must not be Collective.
func ForUpgrade(ctx context.Context, client *kube.Client, live *stack.Stack, settings Settings) (*Tester, error) {
	t, err := newTester(ctx, client, live, settings)
	if err == nil {
		t.forUpgrade = true
	}
	return t, err
}

// Obstacles says which nodes could not be tested however well they worked, and why. The API server tries one pod of each pool.
func (t *Tester) Obstacles(ctx context.Context, nodes []stack.Node) (obstacles []string, _ error) {
	tried := map[string]bool{}
	for _, n := range nodes {
		// The test comes after the upgrade, so it meets the policy's pool and layout.
		pool, found := t.rules.Pool(cmp.Or(t.live.Destination(n), &node.Pool{Name: n.Pool()}).Name)
		pool, err := t.narrow(pool, found, n)
		if err != nil {
			obstacles = append(obstacles, n.Name+": "+err.Error())
			continue
		}
		pod, err := t.write(n, pool, request{})
		if err != nil {
			obstacles = append(obstacles, n.Name+": "+err.Error())
			continue
		}
		if tried[pool.Name] {
			continue
		}
		tried[pool.Name] = true
		_, err = t.client.CoreV1().Pods(t.Namespace).Create(ctx, pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if isRefusal(err) {
			obstacles = append(obstacles, "pool "+pool.Name+": "+err.Error())
		} else if err != nil {
			return nil, err
		}
	}
	return obstacles, nil
}

// Prove tests a node despite its cordon. It first waits until the node has a card for the test, since
// the scheduler hears of the cards later than the kubelet.
func (t *Tester) Prove(ctx context.Context, await Awaiter, say func(string), name string) (Result, error) {
	var s subject
	err := await(ctx, t.Timeout, func(ctx context.Context) (_ string, err error) {
		if s, err = t.examine(ctx, name, true); err != nil || s.testable() {
			return "", err
		}
		return "waiting to test it: " + s.Detail, nil
	})
	if err != nil {
		return Result{}, err
	}
	results, err := (&trial{Tester: t, await: await, say: say, named: []string{name}}).run(ctx, s)
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}
