package simulation

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"path"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// tick is how often a pod's volumes are refreshed, and a failed step is tried again.
const tick = 500 * time.Millisecond

// worker runs one pod: its init containers, then its first container.
type worker struct {
	*Simulation
	machine *Machine
	log     *slog.Logger
	dir     string
	cancel  func()
	done    chan struct{}

	pod          atomic.Pointer[corev1.Pod]
	fate, starts atomic.Int32

	initialised int
	tokenIssued time.Time
}

func (s *Simulation) startWorker(ctx context.Context, m *Machine, pod *corev1.Pod) *worker {
	w := &worker{
		Simulation: s, machine: m, log: s.log.With("node", m.Name, "pod", pod.Name),
		dir: "/var/lib/kubelet/pods/" + string(pod.UID), done: make(chan struct{}),
	}
	ctx, w.cancel = context.WithCancel(ctx)
	w.pod.Store(pod)
	w.setFate(testcluster.PodHeld)
	s.running.Go(func() {
		defer close(w.done)
		s.running.Go(func() { w.noticeRemoval(ctx) })
		w.keepRunning(ctx)
		if err := os.RemoveAll(m.Host.Path(w.dir)); err != nil {
			w.log.Warn("not cleaned up", "error", err)
		}
	})
	return w
}

func (w *worker) setFate(fate testcluster.PodFate) { w.fate.Store(int32(fate)) }

func (w *worker) ended() bool {
	select {
	case <-w.done:
		return true
	default:
		return false
	}
}

// update takes the pod's latest state. A deleted pod stays until its containers have ended.
func (w *worker) update(pod *corev1.Pod) testcluster.PodFate {
	if pod.ResourceVersion != w.pod.Load().ResourceVersion {
		w.pod.Store(pod.DeepCopy())
	}
	if pod.DeletionTimestamp == nil {
		return testcluster.PodFate(w.fate.Load())
	}
	if w.cancel(); w.ended() {
		return testcluster.PodNotReady
	}
	return testcluster.PodHeld
}

// noticeRemoval ends a pod that went without a grace period, as a finished one does.
func (w *worker) noticeRemoval(ctx context.Context) {
	for pod := w.pod.Load(); pause(ctx, 10*tick); {
		live, err := w.cluster.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && live.UID != pod.UID {
			w.cancel()
		}
	}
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
	pod := w.pod.Load()
	if err := w.machine.Runtime.Prepare(ctx, pod); err != nil {
		return err
	}
	if err := w.fillVolumes(ctx); err != nil {
		return err
	}
	for _, spec := range pod.Spec.InitContainers[w.initialised:] {
		if w.machine.Runtime.Runs(spec) {
			if exit, err := w.run(ctx, w.container(spec)); err != nil {
				return err
			} else if exit != 0 {
				return fmt.Errorf("init container %s exited with %d", spec.Name, exit)
			}
		}
		w.initialised++
	}

	w.starts.Add(1)
	exit, err := w.runMain(ctx, w.container(pod.Spec.Containers[0]))
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if policy := pod.Spec.RestartPolicy; err == nil && (policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && exit == 0) {
		return w.finish(ctx, exit)
	}
	w.setFate(testcluster.PodCrashing)
	if err != nil {
		return err
	}
	return fmt.Errorf("container %s exited with %d", pod.Spec.Containers[0].Name, exit)
}

func (w *worker) runMain(ctx context.Context, c *Container) (exit int, err error) {
	switch {
	case c.Pod.Labels[node.LabelComponent] == string(node.DevicePlugin):
		w.setFate(testcluster.PodReady)
		return 0, w.playDevicePlugin(ctx)
	case !w.machine.Runtime.Runs(c.Spec):
		if w.setFate(testcluster.PodReady); c.Pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			<-ctx.Done()
		}
		return 0, nil
	}
	tending, stop := context.WithCancel(ctx)
	tended := make(chan struct{})
	go func() { defer close(tended); w.tend(tending, c) }()
	defer func() { stop(); <-tended }()
	return w.run(ctx, c)
}

func (w *worker) run(ctx context.Context, c *Container) (exit int, err error) {
	if err := os.MkdirAll(w.machine.Host.Path(path.Dir(c.Log)), 0o755); err != nil {
		return 0, err
	}
	w.log.Info("starting", "container", c.Spec.Name)
	if exit, err = w.machine.Runtime.Run(ctx, c); err != nil {
		return 0, fmt.Errorf("run container %s: %w", c.Spec.Name, err)
	}
	w.log.Info("ended", "container", c.Spec.Name, "exit", exit)
	return exit, nil
}

// tend keeps a running container's volumes and readiness current. One that is not
// ready is probed more often than it asks, to save time.
func (w *worker) tend(ctx context.Context, c *Container) {
	for due := time.Now(); pause(ctx, tick); {
		if err := w.fillVolumes(ctx); err != nil && ctx.Err() == nil {
			w.log.Warn("volumes not refreshed", "error", err)
		}
		switch probe := c.Spec.ReadinessProbe; {
		case probe == nil:
			w.setFate(testcluster.PodReady)
		case time.Now().Before(due):
		case w.machine.Runtime.Ready(ctx, c):
			w.setFate(testcluster.PodReady)
			due = time.Now().Add(time.Duration(probe.PeriodSeconds) * time.Second)
		default:
			w.setFate(testcluster.PodNotReady)
			due = time.Now().Add(2 * tick)
		}
	}
}

func (w *worker) finish(ctx context.Context, exit int) error {
	w.setFate(testcluster.PodHeld)
	pod := w.pod.Load().DeepCopy()
	if pod.Status.Phase = corev1.PodSucceeded; exit != 0 {
		pod.Status.Phase = corev1.PodFailed
	}
	pod.Status.Conditions = nil
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: int32(exit)}},
	}}
	pod.ResourceVersion = "" // This status wins over any that was written meanwhile.
	_, err := w.cluster.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func (w *worker) logPath(container string) string {
	return path.Join("/var/log/pods", path.Base(w.dir), path.Base(container)+".log")
}

func (w *worker) container(spec corev1.Container) *Container {
	c := &Container{ID: spec.Name + "-" + rand.Text()[:8], Pod: w.pod.Load(), Spec: spec, Log: w.logPath(spec.Name)}
	c.resolveCommand(w.cluster.Config.Host)
	for _, mount := range spec.VolumeMounts {
		c.Mounts = append(c.Mounts, Mount{path.Join(w.volumePath(mount.Name), mount.SubPath), mount.MountPath, mount.ReadOnly})
	}
	return c
}

// pause reports whether ctx outlasts the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
