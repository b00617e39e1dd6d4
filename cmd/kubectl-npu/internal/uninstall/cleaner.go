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
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

const (
	// cleanerName names the PodTemplate and begins its pods' names.
	cleanerName = "npu-uninstall"
	// cleanerLabel is on the template, on its pods, and on each Node whose host is not clean yet.
	cleanerLabel     = "npu.openfuyao.com/uninstall"
	cleanerContainer = "remove"
)

// cleaner is all that the cluster or the policy decides about the pod that cleans a host.
type cleaner struct {
	namespace, image string
	pullPolicy       corev1.PullPolicy
	pullSecrets      []corev1.LocalObjectReference
}

// cleanerFrom returns nil unless a container of the pod runs our image.
func cleanerFrom(namespace string, pod corev1.PodSpec) *cleaner {
	for _, container := range kinds.Containers(&pod) {
		if len(container.Command) > 0 && slices.Contains([]string{"/npu-agent", "/npu-setup"}, container.Command[0]) {
			return &cleaner{namespace, container.Image, container.ImagePullPolicy, pod.ImagePullSecrets}
		}
	}
	return nil
}

// spec gives npu-setup remove the flags too.
func (c *cleaner) spec(flags ...string) corev1.PodSpec {
	return corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, HostPID: true, AutomountServiceAccountToken: new(false),
		PriorityClassName: "system-node-critical", ImagePullSecrets: c.pullSecrets,
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{
			Name: cleanerContainer, Image: c.image, ImagePullPolicy: c.pullPolicy,
			Command: []string{"/npu-setup", "remove"}, Args: append([]string{"--host-root=/host"}, flags...),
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

func (u *uninstaller) pod(host string) *corev1.Pod {
	var flags []string
	if u.RemoveDriver {
		flags = []string{"--driver"}
	}
	spec := u.cleaner.spec(flags...)
	spec.NodeName = host
	// The same work has the same name, so a second run finds the first one's pod.
	work := append([]string{host, u.cleaner.image, "--host-root=/host"}, flags...)
	sum := sha256.Sum256([]byte(strings.Join(work, "\n")))
	return &corev1.Pod{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: u.cleaner.namespace, Name: fmt.Sprintf("%s-%x", cleanerName, sum[:8]), Labels: map[string]string{cleanerLabel: "true"},
	}}
}

// tryCleaner asks the server whether it would admit a clean-up pod.
func (u *uninstaller) tryCleaner(ctx context.Context) error {
	return u.client.Await(ctx, u.Timeout, func(string) {}, func(ctx context.Context) (string, error) {
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := u.client.CoreV1().Pods(u.cleaner.namespace).Create(ctx, u.pod("dry-run"), dryRun)
		switch namespace := u.renderedNamespace(); {
		case apierrors.IsNotFound(err) && namespace != nil:
			return "putting the namespace back", u.createNamespace(ctx, namespace)
		case apierrors.IsForbidden(err) && strings.Contains(err.Error(), `serviceaccount "default" not found`):
			return "waiting for the namespace's service account", nil
		}
		return "", err
	})
}

// renderedNamespace returns the policy's Namespace for the clean-up pods, which a prune may have taken, or nil.
func (u *uninstaller) renderedNamespace() *kube.Object {
	if u.Rendered != nil {
		for _, object := range u.Rendered.Objects {
			if kinds.IDOf(object) == kinds.NewID(kinds.Namespace, "", u.cleaner.namespace) {
				return object
			}
		}
	}
	return nil
}

func (u *uninstaller) createNamespace(ctx context.Context, namespace *kube.Object) error {
	_, err := u.client.Dynamic.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Create(ctx, namespace, metav1.CreateOptions{})
	return ignoreExisting(err)
}

func ignoreExisting(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// listCleanerPods leaves out those that are being deleted.
func (u *uninstaller) listCleanerPods(ctx context.Context) (refs []kinds.ID, err error) {
	err = kube.Each(ctx, u.client.CoreV1().Pods("").List, metav1.ListOptions{LabelSelector: cleanerLabel}, func(pod *corev1.Pod) {
		if u.isCleanerPod(pod) && pod.DeletionTimestamp == nil {
			refs = append(refs, kinds.NewID(schema.GroupKind{Kind: "Pod"}, pod.Namespace, pod.Name))
		}
	})
	return refs, err
}

func (u *uninstaller) isCleanerPod(pod *corev1.Pod) bool {
	return pod.Labels[cleanerLabel] != "" && u.live.Proves(pod.Namespace)
}

func (u *uninstaller) needCleanerPodsDeleted() {
	for _, pod := range u.cleanerPods {
		u.need("delete", "pods", pod.Namespace)
	}
	if u.cleaner != nil {
		u.need("delete", "pods", u.cleaner.namespace)
	}
}

func (u *uninstaller) deleteCleanerPods(ctx context.Context) error {
	refs, err := u.listCleanerPods(ctx)
	if err != nil {
		return err
	}
	return u.delete(ctx, refs)
}
