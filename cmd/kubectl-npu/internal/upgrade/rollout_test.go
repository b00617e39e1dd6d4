package upgrade

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// named makes targets whose pool is the first letter of their name.
func named(names ...string) []target {
	targets := make([]target, len(names))
	for i, name := range names {
		labels := map[string]string{node.LabelPool: name[:1]}
		targets[i].Node = stack.Node{Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}}
	}
	return targets
}

// script runs a roll-out in which each node ends when the test says so.
type script struct {
	t       *testing.T
	mu      sync.Mutex
	running map[string]chan error
	result  chan error
}

func play(t *testing.T, targets []target, limit int) *script {
	s := &script{t: t, running: map[string]chan error{}, result: make(chan error, 1)}
	go func() {
		_, err := rollOut(t.Context(), targets, limit, func(_ context.Context, _ <-chan struct{}, next target) error {
			end := make(chan error)
			s.mu.Lock()
			s.running[next.Name] = end
			s.mu.Unlock()
			return <-end
		})
		s.result <- err
	}()
	return s
}

// step checks which nodes run, then ends one.
func (s *script) step(running, ends string, err error) {
	s.t.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for name := range s.running {
		names = append(names, name)
	}
	slices.Sort(names)
	if strings.Join(names, " ") != running {
		s.t.Fatalf("running: %v, want %s", names, running)
	}
	s.running[ends] <- err
	delete(s.running, ends)
}

func TestEachPoolsCanaryEndsBeforeTheRestOfItsPoolStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		targets := named("a1", "a2", "a3", "a4", "b1", "b2")
		markCanaries(targets, []string{"b2"})
		s := play(t, targets, 3)
		s.step("a1 b2", "a1", nil)
		s.step("a2 a3 b2", "b2", nil)
		s.step("a2 a3 a4", "a3", nil)
		s.step("a2 a4 b1", "a2", nil)
		s.step("a4 b1", "a4", nil)
		s.step("b1", "b1", nil)
		if err := <-s.result; err != nil {
			t.Fatal(err)
		}
	})
}

func TestTheFirstFailureStartsNothingMoreAndSeesRunningNodesThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := play(t, named("a1", "a2", "a3", "a4"), 3)
		s.step("a1 a2 a3", "a2", errors.New("broken"))
		s.step("a1 a3", "a1", nil)
		s.step("a3", "a3", errStopped)
		if err, want := <-s.result, "stopped with 1 of 4 nodes upgraded: a2: broken"; err == nil || err.Error() != want {
			t.Fatalf("got %v, want %s", err, want)
		}
	})
}

func TestANodeThatFailedEarlierMustSucceedBeforeAnotherStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		targets := named("a1", "a2", "a3")
		targets[0].held, targets[1].held = &hold{Failure: "broken"}, &hold{}
		markCanaries(targets, nil)
		s := play(t, targets, 5)
		s.step("a1 a2", "a1", nil)
		s.step("a2 a3", "a2", nil)
		s.step("a3", "a3", nil)
		if err := <-s.result; err != nil {
			t.Fatal(err)
		}
	})
}

func TestACanaryThatIsPassedOverHandsItsPlaceOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		targets := named("a1", "a2", "a3", "a4")
		markCanaries(targets, nil)
		s := play(t, targets, 3)
		s.step("a1", "a1", errDeleted)
		s.step("a2", "a2", nil)
		s.step("a3 a4", "a3", nil)
		s.step("a4", "a4", nil)
		if err := <-s.result; err != nil {
			t.Fatal(err)
		}
	})
}
