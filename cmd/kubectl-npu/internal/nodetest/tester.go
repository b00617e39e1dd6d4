// Package nodetest proves nodes by running an unprivileged pod on their free cards, by way of the
// scheduler, the device plugin and the runtime that a user's job would meet.
package nodetest

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/workload"
)

// Level says how much a test proves. Each includes the ones before it.
type Level string

// The levels.
const (
	// Devices: the container has its cards, and npu-smi answers.
	Devices Level = "devices"
	// Compute: each card multiplies two matrices.
	Compute Level = "compute"
	// Collective: all cards of two nodes take part in an all-reduce.
	Collective Level = "collective"
)

// The defaults of Settings. The user has the id of HwHiAiUser in the vendor's images.
const (
	DefaultUser    = 1000
	DefaultTimeout = 20 * time.Minute
)

// Settings say what runs on a node. All but Level are optional.
type Settings struct {
	Level Level
	// Namespace is the stack's unless set, and Image the one that the policy gives for the level.
	Namespace, Image string
	// User is the id of the container's user and group.
	User int
	// Timeout bounds one pod's life, with the pull of its image.
	Timeout time.Duration
}

// Tester tests the nodes of one stack. It may be used concurrently.
type Tester struct {
	Settings
	client *kube.Client
	live   *stack.Stack
	rules  workload.Stack
	// forUpgrade is true if the caller holds the nodes for their upgrade.
	forUpgrade bool
	// explained counts the pods that the scheduler has not placed.
	explained atomic.Int32

	// surveying is held while the other two are used.
	surveying  chan struct{}
	survey     *status.Survey
	surveyedAt time.Time
}

// Awaiter is kube.Client.Await with its say. A caller can add to it what must go on during a test.
type Awaiter func(ctx context.Context, timeout time.Duration, check func(context.Context) (waiting string, err error)) error

func newTester(ctx context.Context, client *kube.Client, live *stack.Stack, settings Settings) (*Tester, error) {
	// A namespace that is only presumed to be the stack's must not choose an image.
	trusted := *live
	trusted.Workloads = slices.DeleteFunc(slices.Clone(live.Workloads), func(w stack.Workload) bool {
		return w.Component() == node.DevicePlugin && !live.Proves(w.GetNamespace())
	})
	rules, err := forjobs.Read(ctx, client, &trusted)
	if err != nil {
		return nil, err
	}
	settings.Namespace = cmp.Or(settings.Namespace, ownNamespace(live))
	settings.User = cmp.Or(settings.User, DefaultUser)
	settings.Timeout = cmp.Or(settings.Timeout, DefaultTimeout)
	return &Tester{Settings: settings, client: client, live: live, rules: rules, surveying: make(chan struct{}, 1)}, nil
}

// ownNamespace is the agent's or, without one, the device plugin's.
func ownNamespace(live *stack.Stack) string {
	for _, w := range live.Workloads {
		if w.Component() == node.Agent && live.Proves(w.GetNamespace()) {
			return w.GetNamespace()
		}
	}
	return metav1.NamespaceSystem
}

// pullSecrets are those that the stack's own pods use in the tests' namespace. In another, its service account has to bring them.
func (t *Tester) pullSecrets() (secrets []corev1.LocalObjectReference) {
	for _, w := range t.live.Workloads {
		for _, secret := range w.Template.Spec.ImagePullSecrets {
			if w.GetNamespace() == t.Namespace && !slices.Contains(secrets, secret) {
				secrets = append(secrets, secret)
			}
		}
	}
	return secrets
}

// Rights are those that a test needs beyond the ones of kubectl npu status.
func (t *Tester) Rights() []kube.Right {
	verbs := "create get delete"
	if t.Level == Collective {
		verbs += " patch"
	}
	return slices.Concat(kube.May("get", "nodes", ""), kube.May(verbs, "pods", t.Namespace),
		kube.May("get", "pods/log", t.Namespace), kube.May("list", "events", t.Namespace))
}

// patience is how long a step may take that usually takes seconds, and how long the kubelet may retry one that fails.
func (t *Tester) patience() time.Duration { return min(t.Timeout, 90*time.Second) }
