package kube

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// patchNode sends the difference only, so that fields newer than this program survive.
func (c *Client) patchNode(ctx context.Context, before, after *corev1.Node) error {
	// Without a resource version on one side, the patch carries it as a precondition.
	unversioned := before.DeepCopy()
	unversioned.ResourceVersion = ""
	patch, err := difference(unversioned, after)
	if err != nil {
		return err
	}
	_, err = c.CoreV1().Nodes().Patch(ctx, before.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}

// EditPod applies edit to a copy of pod and sends the difference. A pod that is gone is no error.
func (c *Client) EditPod(ctx context.Context, pod *corev1.Pod, edit func(*metav1.ObjectMeta)) error {
	before, after := &corev1.Pod{ObjectMeta: pod.ObjectMeta}, &corev1.Pod{ObjectMeta: *pod.ObjectMeta.DeepCopy()}
	edit(&after.ObjectMeta)
	patch, err := difference(before, after)
	if err != nil || string(patch) == "{}" {
		return err
	}
	_, err = c.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return IgnoreNotFound(err)
}

func difference[T corev1.Node | corev1.Pod](before, after *T) ([]byte, error) {
	from, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	to, err := json.Marshal(after)
	if err != nil {
		return nil, err
	}
	return strategicpatch.CreateTwoWayMergePatch(from, to, before)
}
