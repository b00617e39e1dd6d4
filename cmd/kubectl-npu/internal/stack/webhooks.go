package stack

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// WebhookConfiguration is one that calls Volcano's webhook.
type WebhookConfiguration struct {
	ID kinds.ID
	// Ours is true if it was rendered.
	Ours bool
	// HasCertificate is true once a server has written its caBundle.
	HasCertificate bool
}

// VolcanoWebhooks lists the configurations that call the Service of Volcano's webhook, whoever made them.
func VolcanoWebhooks(ctx context.Context, client *kube.Client) ([]WebhookConfiguration, error) {
	var all []WebhookConfiguration
	for _, groupKind := range []schema.GroupKind{kinds.MutatingWebhook, kinds.ValidatingWebhook} {
		objects, err := client.List(ctx, groupKind, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		kind, _ := kinds.Find(groupKind)
		for _, object := range objects {
			typed := kind.New()
			if err := kube.Convert(object, typed); err != nil {
				return nil, err
			}
			webhooks := kinds.WebhooksOf(typed)
			if i := slices.IndexFunc(webhooks, callsVolcano); i >= 0 {
				all = append(all, WebhookConfiguration{kinds.IDOf(object), Generated(object), len(webhooks[i].CABundle) > 0})
			}
		}
	}
	return all, nil
}

func callsVolcano(webhook kinds.Webhook) bool {
	service := webhook.Service
	return service != nil && service.Namespace == ascend.VolcanoNamespace && service.Name == ascend.VolcanoWebhookService
}
