package why

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/workload"
)

// readJob finds the object that was asked about, and from it the job, its pods and its PodGroup.
func (q *inquiry) readJob(ctx context.Context, target Target) error {
	subject, err := q.find(ctx, target)
	if err != nil {
		return err
	}
	q.answer = Answer{Kind: subject.Title, Namespace: q.namespace, Name: subject.object.GetName()}
	owner, groupName, ownerUnread := subject.object, "", false
	switch subject.Type {
	case livejob.Pods:
		if q.asked, err = kube.As[corev1.Pod](subject.object); err != nil {
			return err
		}
		groupName = groupOf(q.asked)
		owner, ownerUnread, err = q.readOwner(ctx, subject.object)
	case livejob.PodGroups:
		groupName = subject.object.GetName()
		owner, ownerUnread, err = q.readOwner(ctx, subject.object)
	}
	q.fromPods = owner == nil
	if !q.fromPods {
		q.job, err = livejob.Decode(owner)
	}
	if err != nil {
		return err
	}
	if err := q.readPods(ctx, groupName); err != nil {
		return err
	}
	if err := q.readGroup(ctx, groupName); err != nil {
		return err
	}
	if q.fromPods {
		q.job = q.jobOfPods()
		// Most controllers copy their job's annotations to its PodGroup, but that of ReplicaSets does not.
		replicaSetUnread := ownerUnread && len(q.pods) > 0 && stack.ControllerOf(q.pods[0]).Kind == livejob.ReplicaSets.Kind
		q.layoutUnknown = q.groupsUnread || replicaSetUnread
	}
	return nil
}

// readOwner returns nil if the object has no controller that makes pods from a template that we know.
func (q *inquiry) readOwner(ctx context.Context, object *kube.Object) (owner *kube.Object, unread bool, err error) {
	reference := metav1.GetControllerOf(object)
	if reference == nil {
		return nil, false, nil
	}
	kind, known := livejob.TypeOf(*reference)
	if !known || kind == livejob.Pods || kind == livejob.PodGroups {
		return nil, false, nil
	}
	owner, err = q.named(ctx, kind, reference.Name)
	if err != nil || owner == nil || owner.GetUID() != reference.UID {
		return nil, err != nil, q.allowRefusal(kind.String(), err)
	}
	return owner, false, nil
}

func groupOf(pod *corev1.Pod) string { return pod.Annotations[ascend.PodGroupAnnotation] }

func (q *inquiry) readPods(ctx context.Context, groupName string) error {
	belongs := func(pod *corev1.Pod) bool {
		switch controller := stack.ControllerOf(pod); {
		case q.fromPods:
			return groupName != "" && groupOf(pod) == groupName
		case q.job.Kind == workload.Deployment:
			replicaSet := q.job.Name + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
			return controller.Kind == livejob.ReplicaSets.Kind && controller.Name == replicaSet
		}
		return metav1.IsControlledBy(pod, &q.job.ObjectMeta)
	}
	if q.asked != nil {
		q.pods = append(q.pods, q.asked)
	}
	err := kube.Each(ctx, q.client.CoreV1().Pods(q.namespace).List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		if isAsked := q.asked != nil && pod.Name == q.asked.Name; !isAsked && belongs(pod) {
			q.pods = append(q.pods, pod)
		}
	})
	slices.SortStableFunc(q.pods, func(a, b *corev1.Pod) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return err
}

// readGroup finds the PodGroup of that name, or else that of the job's pods, or else the job's own.
func (q *inquiry) readGroup(ctx context.Context, name string) error {
	if pods := slices.Concat(q.podsThat(isUnplaced), q.pods); name == "" && len(pods) > 0 {
		name = groupOf(pods[0])
	}
	var found *kube.Object
	var err error
	switch {
	case name != "":
		found, err = q.named(ctx, livejob.PodGroups, name)
	case q.job.Kind.HasOwnGroup():
		err = livejob.PodGroups.Each(ctx, q.client, q.namespace, metav1.ListOptions{}, func(group *kube.Object) {
			if metav1.IsControlledBy(group, &q.job.ObjectMeta) {
				found = group
			}
		})
	}
	q.groupsUnread = err != nil
	if found == nil {
		return q.allowRefusal(livejob.PodGroups.String(), err)
	}
	q.group, err = kube.As[livejob.Group](found)
	return err
}

// jobOfPods makes a role of the pods that ask for the same.
// Several pods count as a ReplicaSet, since the scheduler takes that as one gang too.
func (q *inquiry) jobOfPods() livejob.Job {
	job := livejob.Job{Workload: workload.Workload{Kind: workload.Pod}}
	for _, pod := range q.pods {
		if pod != q.asked && stack.Finished(pod) {
			continue
		}
		pod = pod.DeepCopy()
		if !namesItsNode(pod) {
			pod.Spec.NodeName = ""
		}
		if q.group != nil {
			pod.Labels, pod.Annotations = labels.Merge(pod.Labels, q.group.Labels), labels.Merge(pod.Annotations, q.group.Annotations)
		}
		role := workload.OfPod(pod).Roles[0]
		isLike := func(r workload.Role) bool {
			return maps.Equal(r.Template.Spec.NodeSelector, pod.Spec.NodeSelector) && r.Count() == role.Count()
		}
		if i := slices.IndexFunc(job.Roles, isLike); i >= 0 {
			job.Roles[i].Replicas++
		} else {
			job.Roles, job.Annotations = append(job.Roles, role), pod.Annotations
		}
	}
	job.Wanted, _ = job.Pods()
	if job.Wanted > 1 {
		job.Kind = workload.ReplicaSet
	}
	if q.group != nil {
		job.CreationTimestamp, job.Wanted = q.group.CreationTimestamp, max(job.Wanted, q.group.Spec.MinMember)
	}
	if q.group != nil && q.group.Status.Phase == "Completed" && len(q.pods) == 0 {
		job.Phase = livejob.Completed
	}
	return job
}

// namesItsNode tells a pod whose author chose its node from one that a scheduler has bound. A binding leaves no managed field.
func namesItsNode(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
}

func (q *inquiry) podsThat(matches func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(q.pods), func(pod *corev1.Pod) bool { return !matches(pod) })
}

// isLive is true for a pod that has not ended, and is not being deleted.
func isLive(pod *corev1.Pod) bool     { return !stack.Finished(pod) && pod.DeletionTimestamp == nil }
func isUnplaced(pod *corev1.Pod) bool { return isLive(pod) && pod.Spec.NodeName == "" }
func isPlaced(pod *corev1.Pod) bool   { return isLive(pod) && pod.Spec.NodeName != "" }

// present counts the pods that the job's controller need not make, or make again.
func (q *inquiry) present() int {
	keepsFinished := q.job.Kind.HasOwnGroup() || q.fromPods
	return len(q.podsThat(func(pod *corev1.Pod) bool {
		isDone := keepsFinished && pod.Status.Phase == corev1.PodSucceeded
		return isLive(pod) || isDone
	}))
}

// lacksPods reports whether the controller has yet to make some of the job's pods.
func (q *inquiry) lacksPods() bool { return q.present() < q.job.Wanted || q.job.Refusal != "" }

// inQuestion lists the pods that the answer is about.
func (q *inquiry) inQuestion(matches func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(q.podsThat(matches), func(pod *corev1.Pod) bool { return q.asked != nil && pod != q.asked })
}

// waits reports whether a pod in question is missing, or has no node.
func (q *inquiry) waits() bool {
	isMissing := q.asked == nil && q.lacksPods()
	return isMissing || len(q.inQuestion(isUnplaced)) > 0
}
