package simulation

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

func patchStatus(ctx context.Context, client kubernetes.Interface, name, format string, args ...any) error {
	if _, err := client.CoreV1().Nodes().PatchStatus(ctx, name, fmt.Appendf(nil, `{"status": `+format+`}`, args...)); err != nil {
		return fmt.Errorf("update node %s: %w", name, err)
	}
	return nil
}

// patchMetadata sets one key among a Node's "labels" or "annotations".
func patchMetadata(ctx context.Context, client kubernetes.Interface, name, among, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata": {%q: {%q: %q}}}`, among, key, value)
	_, err := client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// putConfigMap updates or creates a ConfigMap. Those are the verbs that the vendor's roles have.
func putConfigMap(ctx context.Context, client kubernetes.Interface, metadata metav1.ObjectMeta, data map[string]string) error {
	configMaps, configMap := client.CoreV1().ConfigMaps(metadata.Namespace), &corev1.ConfigMap{ObjectMeta: metadata, Data: data}
	_, err := configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
	}
	return err
}
