package uninstall

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

const (
	// cleanerName names the PodTemplate and begins its pods' names. The template
	// outlives the workloads, so that a second run still knows their image and their mounts.
	cleanerName = "npu-uninstall"
	// cleanerLabel is on the template, on its pods, and on each Node whose host is not clean yet.
	cleanerLabel     = "npu.openfuyao.com/uninstall"
	cleanerContainer = "remove"
)

// findCleaner takes the image from a live workload, else from the policy, else from an earlier run.
// It takes the mounts from all three.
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
	u.mounts = mountsOf(workloads)
	if len(saved) > 0 {
		u.cleaner = saved[0]
		if err := u.mounts.addSaved(u.cleaner); err != nil {
			return err
		}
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
	nothingNew := u.cleanerSaved() && !u.live.Installed() && u.Rendered == nil
	if u.cleaner == nil || nothingNew || len(hosts)+len(unreachable) == 0 {
		return
	}
	text := fmt.Sprintf("Keep the clean-up pod in PodTemplate %s/%s, for a run that has to be repeated.", u.cleaner.Namespace, cleanerName)
	u.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error {
		if err := u.ensureNamespace(ctx); err != nil {
			return err
		}
		// Nothing is removed until it is certain that the clean-up pods will be admitted.
		err := u.client.Await(ctx, u.Timeout, func(string) {}, func(ctx context.Context) (string, error) {
			dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
			_, err := u.client.CoreV1().Pods(u.cleaner.Namespace).Create(ctx, u.pod("dry-run"), dryRun)
			if apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`) {
				return "waiting for the namespace's service account", nil
			}
			return "", err
		})
		if err != nil {
			return err
		}
		return u.saveCleaner(ctx)
	})
}

func (u *uninstaller) saveCleaner(ctx context.Context) error {
	err := u.mounts.saveIn(u.cleaner)
	if err != nil {
		return err
	}
	templates := u.client.CoreV1().PodTemplates(u.cleaner.Namespace)
	if u.cleanerSaved() {
		_, err = templates.Update(ctx, u.cleaner, metav1.UpdateOptions{})
	} else {
		_, err = templates.Create(ctx, u.cleaner, metav1.CreateOptions{})
	}
	return err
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
	u.plan.Add("Remove the clean-up pods and their template.", nil, func(ctx context.Context, progress *plan.Progress) error {
		if len(u.unfinished) > 0 {
			progress.Say(keptForNextRun)
			return nil
		}
		pods := u.client.CoreV1().Pods(u.cleaner.Namespace)
		if err := pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: cleanerLabel}); err != nil {
			return err
		}
		return kube.IgnoreNotFound(u.client.CoreV1().PodTemplates(u.cleaner.Namespace).Delete(ctx, cleanerName, metav1.DeleteOptions{}))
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
