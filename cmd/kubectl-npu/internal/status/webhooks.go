package status

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
)

// readWebhooks lists the configurations of Volcano's webhook, once that has started. Until then its pod is the problem.
func (o *observed) readWebhooks(ctx context.Context, client *kube.Client) (err error) {
	serves := func(w stack.Workload) bool { return w.Component() == catalog.VolcanoAdmission && progressOf(w).settled }
	if !slices.ContainsFunc(o.Workloads, serves) {
		return nil
	}
	o.webhooks, err = stack.VolcanoWebhooks(ctx, client)
	if o.webhooksForbidden = apierrors.IsForbidden(err); o.webhooksForbidden {
		return nil
	}
	return err
}

// checkWebhooks finds what a healthy pod does not show: our configurations fail open, so one without a certificate is silent.
func (o *observed) checkWebhooks(found *problems) {
	const subject = string(catalog.VolcanoAdmission)
	if o.webhooksForbidden {
		found.add(Warning, codeNotPermitted, subject, "you may not list webhook configurations, so their certificates are not checked")
	}
	var untrusted, strays []string
	for _, configuration := range o.webhooks {
		switch {
		case !configuration.Ours:
			strays = append(strays, configuration.ID.String())
		case !configuration.HasCertificate:
			untrusted = append(untrusted, configuration.ID.String())
		}
	}
	if len(untrusted) > 0 {
		found.add(Error, codeWebhookUntrusted, subject, "is not called, for want of a caBundle in "+words.Some(untrusted))
	}
	if len(strays) > 0 {
		found.add(Error, codeStrayWebhook, subject, "is called by what the policy does not render: "+words.Some(strays))
	}
}
