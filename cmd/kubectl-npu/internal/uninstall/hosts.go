package uninstall

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

const (
	// cleanerName names the PodTemplate and begins its pods' names. The template
	// outlives the agent's DaemonSet, so that a second run still knows the image.
	cleanerName      = "npu-uninstall"
	cleanerLabel     = "npu.openfuyao.com/uninstall"
	cleanerContainer = "remove"
)

// findCleaner takes the image from a live workload, else from the policy, else from an earlier run.
func (u *uninstaller) findCleaner(ctx context.Context) error {
	workloads := u.live.Workloads
	if u.Rendered != nil {
		rendered, err := stack.DecodeWorkloads(u.Rendered.Objects...)
		if err != nil {
			return err
		}
		workloads = slices.Concat(workloads, rendered)
	}
	saved, err := kube.All[*corev1.PodTemplate](ctx, u.client.CoreV1().PodTemplates("").List, metav1.ListOptions{LabelSelector: cleanerLabel})
	if err != nil {
		return err
	}
	if len(saved) > 0 {
		u.cleaner = saved[0]
	}
	for _, workload := range workloads {
		spec := workload.Template.Spec
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			if !runsOurImage(container) {
				continue
			}
			if u.cleaner == nil {
				u.cleaner = &corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{
					Namespace: workload.GetNamespace(), Name: cleanerName, Labels: map[string]string{cleanerLabel: "true"},
				}}
			}
			u.cleaner.Template.Spec = cleanerSpec(container, spec.ImagePullSecrets)
			return nil
		}
	}
	return nil
}

func runsOurImage(container corev1.Container) bool {
	return len(container.Command) > 0 && slices.Contains([]string{"/npu-agent", "/npu-setup"}, container.Command[0])
}

func (u *uninstaller) cleanerSaved() bool { return u.cleaner != nil && u.cleaner.UID != "" }

func cleanerSpec(from corev1.Container, pullSecrets []corev1.LocalObjectReference) corev1.PodSpec {
	return corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, HostPID: true, AutomountServiceAccountToken: new(false),
		PriorityClassName: "system-node-critical", ImagePullSecrets: pullSecrets,
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{
			Name: cleanerContainer, Image: from.Image, ImagePullPolicy: from.ImagePullPolicy,
			Command: []string{"/npu-setup", "remove"}, Args: []string{"--host-root=/host"},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext:          &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0)), RunAsGroup: new(int64(0))},
			VolumeMounts: []corev1.VolumeMount{
				{Name: "host", MountPath: "/host", MountPropagation: new(corev1.MountPropagationHostToContainer)},
			},
		}},
		Volumes: []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{Path: "/", Type: new(corev1.HostPathDirectory)},
		}}},
	}
}

func (u *uninstaller) refuseWithoutCleaner(hosts []string) {
	if len(hosts) > 0 && u.cleaner == nil {
		u.plan.Blockers = append(u.plan.Blockers, plan.Note{
			Text: "The workloads are gone, so nothing says which image cleans the hosts. Name the policy: kubectl npu uninstall POLICY"})
	}
}

func (u *uninstaller) addSaveCleaner(hosts, unreachable []string) {
	if u.cleaner == nil || u.cleanerSaved() || len(hosts)+len(unreachable) == 0 {
		return
	}
	text := fmt.Sprintf("Keep the clean-up pod in PodTemplate %s/%s, for a run that has to be repeated.", u.cleaner.Namespace, cleanerName)
	u.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error {
		if err := u.ensureNamespace(ctx); err != nil {
			return err
		}
		// Nothing is removed until it is certain that the clean-up pods will be admitted.
		err := u.client.Await(ctx, u.Timeout, func(string) {}, func() (string, error) {
			dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
			_, err := u.client.CoreV1().Pods(u.cleaner.Namespace).Create(ctx, u.pod("dry-run"), dryRun)
			if apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`) {
				return "waiting for the namespace's service account", nil
			}
			return "", err
		})
		if err == nil {
			_, err = u.client.CoreV1().PodTemplates(u.cleaner.Namespace).Create(ctx, u.cleaner, metav1.CreateOptions{})
		}
		return err
	})
}

// ensureNamespace puts back the policy's namespace if a prune took it.
func (u *uninstaller) ensureNamespace(ctx context.Context) error {
	ref := kinds.NewID(kinds.Namespace, "", u.cleaner.Namespace)
	if found, err := u.client.Get(ctx, ref); found != nil || err != nil || u.Rendered == nil {
		return err
	}
	for _, object := range u.Rendered.Objects {
		if kinds.IDOf(object) == ref {
			_, err := u.client.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Create(ctx, object, metav1.CreateOptions{})
			return err
		}
	}
	return nil
}

func (u *uninstaller) addDropCleaner(used bool) {
	exists := used || u.cleanerSaved()
	if u.cleaner == nil || !exists {
		return
	}
	u.plan.Add("Remove the clean-up pods and their template.", nil, func(ctx context.Context, _ *plan.Progress) error {
		pods := u.client.CoreV1().Pods(u.cleaner.Namespace)
		if err := pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: cleanerLabel}); err != nil {
			return err
		}
		return kube.IgnoreNotFound(u.client.CoreV1().PodTemplates(u.cleaner.Namespace).Delete(ctx, cleanerName, metav1.DeleteOptions{}))
	})
}

func (u *uninstaller) addCleanHosts(hosts []string) {
	if len(hosts) == 0 {
		return
	}
	text := "Run npu-setup remove on each node, one first. It restores the engine's configuration and restarts the engine."
	u.plan.Add(text, hosts, func(ctx context.Context, progress *plan.Progress) error {
		clean := func(name string) error {
			if err := u.clean(ctx, name, progress.About(name)); err != nil {
				return fmt.Errorf("cleaning node %s: %w", name, err)
			}
			return nil
		}
		if err := clean(hosts[0]); err != nil {
			return err
		}
		return kube.ForEach(ctx, hosts[1:], u.Parallel, clean)
	})
}

func (u *uninstaller) pod(host string) *corev1.Pod {
	spec := u.cleaner.Template.Spec.DeepCopy()
	spec.NodeName = host
	// The same work has the same name, so a second run finds the first one's pod.
	work := []string{host}
	for _, container := range kinds.Containers(spec) {
		if container.Name != cleanerContainer {
			continue
		}
		if u.RemoveDriver {
			container.Args = append(container.Args, "--driver")
		}
		work = slices.Concat(work, []string{container.Image}, container.Args)
	}
	sum := sha256.Sum256([]byte(strings.Join(work, "\n")))
	return &corev1.Pod{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: u.cleaner.Namespace, Name: fmt.Sprintf("%s-%x", cleanerName, sum[:8]), Labels: map[string]string{cleanerLabel: "true"},
	}}
}

// clean runs the one-shot pod on a host. One that fails is kept for its log, and replaced by the next run.
func (u *uninstaller) clean(ctx context.Context, host string, say func(string)) error {
	want := u.pod(host)
	pods := u.client.CoreV1().Pods(want.Namespace)
	first := true
	return u.client.Await(ctx, u.Timeout, say, func() (string, error) {
		earlier := first
		first = false
		pod, err := pods.Get(ctx, want.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			if err = u.stillIdle(ctx, host); err == nil {
				_, err = pods.Create(ctx, want, metav1.CreateOptions{})
			}
			return "cleaning", err
		case err != nil || pod.DeletionTimestamp != nil:
			return "cleaning", err
		case pod.Status.Phase == corev1.PodFailed && earlier:
			return "cleaning", pods.Delete(ctx, pod.Name, metav1.DeleteOptions{})
		case pod.Status.Phase == corev1.PodFailed:
			return "", fmt.Errorf("%s; see kubectl -n %s logs %s", failureMessage(pod), pod.Namespace, pod.Name)
		case pod.Status.Phase == corev1.PodSucceeded:
			// Besides the lines with a time stamp, the log lists what stays on the host.
			// The work is done whether or not it can be read.
			if log, err := pods.GetLogs(pod.Name, &corev1.PodLogOptions{LimitBytes: new(int64(16 << 10))}).DoRaw(ctx); err == nil {
				for line := range strings.Lines(string(log)) {
					if !strings.HasPrefix(line, "time=") {
						say(words.Line(line))
					}
				}
			}
			say("clean")
			return "", nil
		}
		if trouble := stack.TroubleOf(pod); trouble != nil {
			return trouble.Message, nil
		}
		return "cleaning", nil
	})
}

func failureMessage(pod *corev1.Pod) string {
	message := pod.Status.Message
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil {
			message = cmp.Or(ended.Message, message)
		}
	}
	return cmp.Or(words.Line(message), "npu-setup remove failed")
}
