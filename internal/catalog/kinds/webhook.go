package kinds

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// IsWebhook reports whether a kind is one of the two that configure admission webhooks.
func IsWebhook(kind schema.GroupKind) bool {
	return kind == MutatingWebhook || kind == ValidatingWebhook
}

// Webhook is what an entry of either kind of webhook configuration says of its server.
type Webhook struct {
	Name string
	admissionv1.WebhookClientConfig
}

// WebhooksOf lists the entries of a webhook configuration, in its Go type. Any other object has none.
func WebhooksOf(o Object) (webhooks []Webhook) {
	switch o := o.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for _, entry := range o.Webhooks {
			webhooks = append(webhooks, Webhook{entry.Name, entry.ClientConfig})
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, entry := range o.Webhooks {
			webhooks = append(webhooks, Webhook{entry.Name, entry.ClientConfig})
		}
	}
	return webhooks
}
