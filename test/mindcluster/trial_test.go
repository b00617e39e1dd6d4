//go:build vendorsuite

package mindcluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// This file submits a workload and sees whether it runs. It never looks at what check said of it.

// showDevices is the command of every container that is run. Any further words are a command that must succeed first.
var showDevices = []string{
	"/bin/sh", "-c", `exec 2>&1; "$@" || exit; trap exit TERM; ls -d /dev/davinci* ` + driverLibrary + "; echo end; sleep 3600 & wait", "sh",
}

const driverLibrary = ascend.DriverDir + "/lib64/driver/libdcmi.so"

const (
	// roundsToRefuse is how many whole rounds must pass without progress before a workload counts as waiting.
	roundsToRefuse = 2
	// usualStart only saves CPU: no round is played for a workload that is younger.
	usualStart = 2 * time.Second
)

var cardDevice = regexp.MustCompile(`(?m)^` + ascend.CardDevicePrefix + `(\d+)$`)

// trial is a workload to try.
type trial struct {
	story  string
	object *unstructured.Unstructured
	pods   int
	// pool is the only one that it can run on, or "".
	pool string
	// onlySchedulerKnows is true if "kubectl npu why" can do no more than quote the scheduler.
	onlySchedulerKnows bool
}

type fate string

const (
	runs fate = "runs"
	// refused is for a workload that the API server does not take.
	refused      fate = "is refused"
	waits        fate = "waits"
	fails        fate = "fails"
	lacksDevices fate = "starts without its cards"
)

// outcome is what became of a workload.
type outcome struct {
	fate   fate
	detail string
	// parts are those that the containers of a workload that runs can see.
	parts []vendorrig.Part
}

func (o outcome) String() string { return fmt.Sprintf("%s (%s)", o.fate, o.detail) }

// bench is a stack on which workloads are tried.
type bench struct {
	*suite
	// policy is the file that the stack was rendered from.
	policy string
	rounds atomic.Int64
	// roundWanted starts a round, unless one is under way.
	roundWanted chan struct{}
}

func newBench(stack *vendorrig.Stack, policy string) *bench {
	return &bench{suite: &suite{Stack: stack, clusterD: true}, policy: policy, roundWanted: make(chan struct{})}
}

// playRounds plays a round whenever one is wanted, until the test ends.
func (b *bench) playRounds(t *testing.T) {
	var rounds sync.WaitGroup
	rounds.Go(func() {
		if err := b.keepRounds(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(rounds.Wait)
}

// keepRounds counts rounds until ctx ends. In a round each controller makes a pod that needs no card, and its scheduler places it.
func (b *bench) keepRounds(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-b.roundWanted:
		}
		name := fmt.Sprint("round-", b.rounds.Load())
		if err := b.playRound(ctx, name); err != nil && ctx.Err() == nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.rounds.Add(1)
	}
}

func (b *bench) playRound(ctx context.Context, name string) (err error) {
	kinds := []kind{deployment, volcanoJob, ascendJob}
	for _, k := range kinds {
		j := newJob(name, k, pool{}, 1, 0)
		j.Name += "-" + string(k) // The trainer passes over an AscendJob that has the name of a Deployment or a Volcano Job.
		j.queue = roundsQueue
		j.roles[0].Spec = corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: control}, AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{Name: "ascend", Image: vendorrig.NotRun}},
		}
		object, err := j.object()
		if err != nil {
			return err
		}
		if err := b.create(ctx, object); err != nil {
			return err
		}
		defer func() { _ = b.remove(ctx, object) }() // One that stays holds no card.
	}
	return testtool.Poll(ctx, func() error {
		placed := metav1.ListOptions{LabelSelector: labelJob + "=" + name, FieldSelector: "spec.nodeName=" + control, ResourceVersion: "0"}
		pods, err := b.Client.CoreV1().Pods(jobs).List(ctx, placed)
		if err == nil && len(pods.Items) < len(kinds) {
			err = fmt.Errorf("%d of %d pods that need no card are placed", len(pods.Items), len(kinds))
		}
		return err
	})
}

func (b *bench) create(ctx context.Context, object *unstructured.Unstructured) error {
	client, err := b.Resource(object.GroupVersionKind(), jobs)
	if err == nil {
		_, err = client.Create(ctx, object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	}
	return err
}

func (b *bench) remove(ctx context.Context, object *unstructured.Unstructured) error {
	client, err := b.Resource(object.GroupVersionKind(), jobs)
	if err != nil {
		return err
	}
	return client.Delete(ctx, object.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
}

func podsOf(object *unstructured.Unstructured) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: labelJob + "=" + object.GetName(), ResourceVersion: "0"}
}

// try submits a workload whose pods have labelJob. It stays until the test ends.
func (b *bench) try(t *testing.T, one trial) outcome {
	// A watch, because a controller may replace a failed pod at once.
	changes, err := b.Client.CoreV1().Pods(jobs).Watch(t.Context(), podsOf(one.object))
	testtool.Must(t, err)
	defer changes.Stop()
	var result outcome
	if err = b.create(t.Context(), one.object); apierrors.IsInvalid(err) {
		result = outcome{fate: refused, detail: err.Error()}
	} else {
		testtool.Must(t, err)
		t.Cleanup(func() { testtool.Must(t, b.clear(context.Background(), one.object)) })
		result, err = b.follow(t.Context(), changes, one.pods)
		testtool.Must(t, err)
	}
	t.Logf("%s: %s", one.story, result)
	return result
}

// clear waits until the workload and its pods are gone.
func (b *bench) clear(ctx context.Context, object *unstructured.Unstructured) error {
	if err := b.remove(ctx, object); err != nil {
		return err
	}
	return testtool.Poll(ctx, func() error {
		left, err := b.Client.CoreV1().Pods(jobs).List(ctx, podsOf(object))
		if err == nil && len(left.Items) > 0 {
			err = fmt.Errorf("%s is still there", left.Items[0].Name)
		}
		return err
	})
}

// tryEach runs a subtest for each workload, on an idle pool. The pools work side by side; a workload that names none has the whole cluster.
func tryEach(t *testing.T, trials []trial, test func(*testing.T, trial)) {
	lanes := map[string][]trial{}
	for _, one := range trials {
		lane := one.pool
		if lane == "shared" {
			lane = "infer" // Volcano admits a job for shares only while that many whole cards are free, so these two take turns.
		}
		lanes[lane] = append(lanes[lane], one)
	}
	tryInTurn := func(lane []trial) {
		for _, one := range lane {
			t.Run(one.object.GetName(), func(t *testing.T) { test(t, one) })
		}
	}
	var running sync.WaitGroup
	for pool, lane := range lanes {
		if pool != "" {
			running.Go(func() { tryInTurn(lane) })
		}
	}
	running.Wait()
	tryInTurn(lanes[""])
}

// follow waits until all pods run, one has failed, or roundsToRefuse have passed in which none was made, placed or starting.
func (b *bench) follow(ctx context.Context, changes watch.Interface, want int) (outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, testtool.Patience)
	defer cancel()
	pods := map[string]*corev1.Pod{}
	submitted, lastProgress := time.Now(), b.rounds.Load()
	for {
		select {
		case <-ctx.Done():
			return outcome{}, errors.New("it neither runs nor is refused")
		case change := <-changes.ResultChan():
			pod, isPod := change.Object.(*corev1.Pod)
			if !isPod {
				return outcome{}, fmt.Errorf("the watch of its pods has ended: %v", change.Object)
			}
			if hasFailed(pod) {
				return outcome{fate: fails, detail: pod.Status.Message}, nil
			}
			if pods[pod.Name] == nil {
				lastProgress = b.rounds.Load()
			}
			pods[pod.Name] = pod
			continue
		case <-time.After(100 * time.Millisecond):
		}
		started := b.started(pods)
		placed := slices.DeleteFunc(slices.Collect(maps.Values(pods)), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == "" })
		switch {
		case len(started) < len(placed):
			lastProgress = b.rounds.Load()
		case len(started) == want:
			return b.inspect(started), nil
		case b.rounds.Load() > lastProgress+roundsToRefuse:
			detail := fmt.Sprintf("of %d pods, %d are made and %d placed%s", want, len(pods), len(placed), excuse(pods))
			return outcome{fate: waits, detail: detail}, nil
		case time.Since(submitted) > usualStart:
			select {
			case b.roundWanted <- struct{}{}:
			default:
			}
		}
	}
}

func hasFailed(pod *corev1.Pod) bool {
	isCrashing := len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].State.Waiting != nil
	return isCrashing || pod.Status.Phase == corev1.PodFailed
}

// excuse is what the scheduler says of a pod that it has not placed.
func excuse(pods map[string]*corev1.Pod) string {
	for _, pod := range pods {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
				return ": " + condition.Message
			}
		}
	}
	return ""
}

// started returns the containers of those pods that are Running and have listed their devices.
func (b *bench) started(pods map[string]*corev1.Pod) []*vendorrig.Container {
	return slices.DeleteFunc(b.Containers(), func(c *vendorrig.Container) bool {
		pod := pods[c.Pod.Name]
		return pod == nil || pod.Status.Phase != corev1.PodRunning || !strings.HasSuffix(c.Output(), "end\n")
	})
}

// inspect requires that each container that asks for cards has the driver, and that together they have the cards chosen for them.
// Two pods on one node may have each other's.
func (b *bench) inspect(started []*vendorrig.Container) outcome {
	var seen, chosen []vendorrig.Part
	for _, c := range started {
		server := b.Servers[c.Pod.Spec.NodeName]
		if vendorrig.NPURequest(c.Spec) == 0 {
			continue
		}
		output := c.Output()
		if !slices.Contains(strings.Split(output, "\n"), driverLibrary) {
			return outcome{fate: lacksDevices, detail: "a container has no driver"}
		}
		for _, match := range cardDevice.FindAllStringSubmatch(output, -1) {
			device, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
			seen = append(seen, server.PartOf(device))
		}
		chosen = append(chosen, server.ChosenFor(c)...)
	}
	if len(seen) == 0 || describe(seen) != describe(chosen) {
		return outcome{fate: lacksDevices, detail: fmt.Sprintf("it has [%s], and was given [%s]", describe(seen), describe(chosen))}
	}
	return outcome{runs, "on " + describe(seen), seen}
}

func describe(parts []vendorrig.Part) string {
	var names []string
	for _, part := range parts {
		names = append(names, strings.TrimSuffix(fmt.Sprint(part.Server, "/", part.Chip, "-", part.Template), "-"))
	}
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}
