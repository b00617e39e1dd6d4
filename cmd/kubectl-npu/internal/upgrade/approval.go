package upgrade

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// approvalKeys gives the annotation that approves a change, for each component whose pod takes one.
var approvalKeys = map[node.Component]string{node.Driver: node.AnnotationApprovedDriver, catalog.Sharing: node.AnnotationApprovedLayout}

func takesApprovals(object metav1.Object) bool { return approvalKeys[stack.ComponentOf(object)] != "" }

// approve annotates the driver pod or the sharing pod, and returns done for Await to print.
//
// The lock is on the Node, so no one request can check it and write to the pod. Instead the write holds only
// for the version of the pod that was read before the lock was checked, and whoever gives a node back changes
// that version first. An approval that is still on its way, however late, is then refused.
func (a *attempt) approve(ctx context.Context, pod *corev1.Pod, approval, done string) (string, error) {
	err := a.annotate(ctx, pod, &approval, pod.ResourceVersion)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return fmt.Sprintf("the %s pod has changed; looking again", stack.ComponentOf(pod)), nil
	}
	return done, err
}

// withdraw removes the approval from each of the node's driver and sharing pods. It takes two
// writes, so that the pod's version changes even if there is none yet.
func (a *attempt) withdraw(ctx context.Context, v view) error {
	for _, pod := range v.own {
		if !takesApprovals(pod) {
			continue
		}
		for _, value := range []*string{new(""), nil} {
			if err := kube.IgnoreNotFound(a.annotate(ctx, pod, value, "")); err != nil {
				return err
			}
		}
	}
	return nil
}

// annotate sets the approval's annotation, or removes it if value is nil. A version, if given, must still be the pod's.
func (a *attempt) annotate(ctx context.Context, pod *corev1.Pod, value *string, version string) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion,omitempty"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.ResourceVersion = version
	patch.Metadata.Annotations = map[string]*string{approvalKeys[stack.ComponentOf(pod)]: value}
	text, err := json.Marshal(patch)
	if err == nil {
		_, err = a.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, text, metav1.PatchOptions{})
	}
	if err != nil {
		return fmt.Errorf("updating pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	return nil
}
