package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/internal/catalog"
)

// tick is how often a running container is looked after, and a failed step is tried again.
const tick = 500 * time.Millisecond

// worker runs one pod: its init containers, then its first container.
type worker struct {
	*Sandbox
	machine *Machine
	log     *slog.Logger
	cancel  func()
	done    chan struct{}
	// refreshPeriod is how often the volumes of its running container are refreshed.
	refreshPeriod time.Duration

	fate, starts atomic.Int32
	initialised  int
}

func (s *Simulation) startWorker(ctx context.Context, m *Machine, pod *corev1.Pod) *worker {
	w := &worker{
		Sandbox: NewSandbox(s.cluster, m.Host, pod), machine: m,
		log: s.options.Log.With("node", m.Name, "pod", pod.Name), done: make(chan struct{}),
	}
	_, w.refreshPeriod = s.options.periods()
	ctx, w.cancel = context.WithCancel(ctx)
	w.setFate(PodHeld)
	s.running.Go(func() {
		defer close(w.done)
		w.keepRunning(ctx)
		if err := os.RemoveAll(m.Host.Path(w.Dir)); err != nil {
			w.log.Warn("not cleaned up", "error", err)
		}
	})
	return w
}

func (w *worker) setFate(fate PodFate) { w.fate.Store(int32(fate)) }

func (w *worker) ended() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// update takes the pod's latest state. A deleted pod stays until its containers have ended.
func (w *worker) update(pod *corev1.Pod) PodFate {
	if pod.ResourceVersion != w.Pod().ResourceVersion {
		w.pod.Store(pod.DeepCopy())
	}
	if pod.DeletionTimestamp == nil {
		return PodFate(w.fate.Load())
	}
	w.cancel()
	if w.ended() {
		return PodNotReady
	}
	return PodHeld
}

func (w *worker) keepRunning(ctx context.Context) {
	for said := ""; ctx.Err() == nil; pause(ctx, tick) {
		err := w.attempt(ctx)
		if err == nil {
			<-ctx.Done() // The pod has finished, and keeps its logs.
		} else if ctx.Err() == nil && err.Error() != said {
			said = err.Error()
			w.log.Warn("waiting", "error", err)
		}
	}
}

// attempt returns nil once the pod has finished for good.
func (w *worker) attempt(ctx context.Context) error {
	pod := w.Pod()
	if err := w.machine.Runtime.Prepare(ctx, pod); err != nil {
		return err
	}
	if err := w.Refresh(ctx); err != nil {
		return err
	}
	for _, spec := range pod.Spec.InitContainers[w.initialised:] {
		if err := w.runInit(ctx, w.Container(spec)); err != nil {
			return err
		}
		w.initialised++
	}

	w.starts.Add(1)
	main := w.MainContainer()
	exit, err := w.runMain(ctx, main)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && !restarts(pod.Spec.RestartPolicy, exit) {
		return w.finish(ctx, main, exit)
	}
	w.setFate(PodCrashing)
	if err != nil {
		return err
	}
	return fmt.Errorf("container %s exited with %d", main.Spec.Name, exit)
}

func (w *worker) runInit(ctx context.Context, c *Container) error {
	if !w.machine.Runtime.Runs(c.Pod, c.Spec) {
		return w.awaitLayout(ctx, c)
	}
	exit, err := w.run(ctx, c)
	if exit != 0 {
		return fmt.Errorf("init container %s exited with %d", c.Spec.Name, exit)
	}
	return err
}

// awaitLayout plays the init container that holds a device plugin back until its host has a layout. It lets any other pass.
func (w *worker) awaitLayout(ctx context.Context, c *Container) error {
	file := c.Variable("LAYOUT_FILE")
	if file == "" {
		return nil
	}
	for ; ctx.Err() == nil; pause(ctx, tick) {
		if applied, _ := os.ReadFile(w.host.Path(c.OnHost(file))); string(applied) == c.Variable("LAYOUT")+"\n" {
			return nil
		}
	}
	return ctx.Err()
}

func restarts(policy corev1.RestartPolicy, exit int) bool {
	if policy == corev1.RestartPolicyOnFailure {
		return exit != 0
	}
	return policy == corev1.RestartPolicyAlways
}

// play stands in for a main container that the runtime does not run.
func (w *worker) play(ctx context.Context, c *Container) error {
	if IsDevicePlugin(c.Pod) {
		return w.runDevicePlugin(ctx)
	}
	w.setFate(PodReady)
	if ComponentOf(c.Pod) == catalog.ClusterD {
		return ClusterD{Client: w.cluster.Client, Image: c.Spec.Image}.Run(ctx)
	}
	if c.Pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		<-ctx.Done()
	}
	return nil
}

func (w *worker) runMain(ctx context.Context, c *Container) (exit int, err error) {
	if !w.machine.Runtime.Runs(c.Pod, c.Spec) {
		return 0, w.play(ctx, c)
	}
	running, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() { defer close(stopped); w.keepCurrent(running, c) }()
	defer func() { stop(); <-stopped }()
	return w.run(ctx, c)
}

func (w *worker) run(ctx context.Context, c *Container) (exit int, err error) {
	w.log.Info("starting", "container", c.Spec.Name)
	if exit, err = w.machine.Runtime.Run(ctx, c); err != nil {
		return 0, fmt.Errorf("run container %s: %w", c.Spec.Name, err)
	}
	w.log.Info("ended", "container", c.Spec.Name, "exit", exit)
	return exit, nil
}

// keepCurrent keeps a running container's volumes and readiness current. One that is not
// ready is probed more often than it asks, to save time.
func (w *worker) keepCurrent(ctx context.Context, c *Container) {
	for due, refreshed := time.Now(), time.Now(); pause(ctx, tick); {
		if time.Since(refreshed) >= w.refreshPeriod {
			refreshed = time.Now()
			if err := w.Refresh(ctx); err != nil && ctx.Err() == nil {
				w.log.Warn("volumes not refreshed", "error", err)
			}
		}
		switch probe := c.Spec.ReadinessProbe; {
		case probe == nil:
			w.setFate(PodReady)
		case time.Now().Before(due):
		case w.machine.Runtime.Ready(ctx, c):
			w.setFate(PodReady)
			due = time.Now().Add(time.Duration(probe.PeriodSeconds) * time.Second)
		default:
			w.setFate(PodNotReady)
			due = time.Now().Add(2 * tick)
		}
	}
}

func (w *worker) finish(ctx context.Context, c *Container, exit int) error {
	w.setFate(PodHeld)
	pod, ended := w.Pod().DeepCopy(), &corev1.ContainerStateTerminated{ExitCode: int32(exit)}
	pod.Status.Phase = corev1.PodSucceeded
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type != corev1.PodScheduled })
	if exit != 0 {
		pod.Status.Phase = corev1.PodFailed
	}
	if exit != 0 && c.Spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		output, _ := os.ReadFile(w.host.Path(c.Log)) // There is no file if it printed nothing.
		ended.Message = string(output)
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: c.Spec.Name, State: corev1.ContainerState{Terminated: ended}}}
	pod.ResourceVersion = "" // This status wins over any that was written meanwhile.
	_, err := w.cluster.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}
