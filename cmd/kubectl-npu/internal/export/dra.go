package export

import (
	"encoding/base64"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// This file reads the objects without pods that we rendered for DRA.

func (e *exporter) objectsOf(component node.Component, kind schema.GroupKind) (objects []*kube.Object) {
	for _, id := range e.sortedIDs() {
		if id.GroupKind() == kind && stack.ComponentOf(e.Objects[id]) == component {
			objects = append(objects, e.Objects[id])
		}
	}
	return objects
}

// fitDeviceClasses writes each class that is not a built-in one as a template.
func (e *exporter) fitDeviceClasses() {
	classes := e.objectsOf(catalog.DRADeviceClasses, kinds.DeviceClass)
	if len(classes) == 0 {
		return
	}
	e.keep(edit{"the DeviceClasses", func(d *draft) { d.DRA.Managed, d.DRA.DeviceClasses.Managed = new(true), new(true) }})
	var edits []edit
	for _, live := range classes {
		id := kinds.IDOf(live)
		if rendered := e.now.object(id); rendered != nil && !stack.DiffersIn("spec", rendered, live) {
			continue
		}
		class, err := kube.As[resourcev1.DeviceClass](live)
		if err != nil || len(class.Spec.Selectors) == 0 || class.Spec.Selectors[0].CEL == nil {
			continue // A patch has made it, and another will.
		}
		template := policy.DRADeviceClass{Name: id.Name, SelectorCEL: class.Spec.Selectors[0].CEL.Expression}
		edits = append(edits, edit{id.String(), func(d *draft) {
			d.DRA.DeviceClasses.Templates = append(d.DRA.DeviceClasses.Templates, template)
		}})
	}
	e.keep(edits...)
}

func (e *exporter) webhookEdits() []edit {
	servers := e.of(catalog.DRAWebhook)
	if len(servers) == 0 {
		return nil
	}
	byDefault := defaults().DRA.Webhook
	var live policy.DRAWebhook
	if volume := settings.NewSide(servers[0]).Volume(ascend.DRAWebhookVolume); volume != nil && volume.Secret != nil {
		live.SecretName = unless(volume.Secret.SecretName, byDefault.SecretName)
	}
	for _, object := range e.objectsOf(catalog.DRAWebhook, kinds.Certificate) {
		if certificate, err := kube.As[struct {
			Spec policy.Certificate `json:"spec"`
		}](object); err == nil {
			issuer, usual := certificate.Spec.IssuerRef, byDefault.Certificate.IssuerRef
			live.Certificate.IssuerRef = policy.IssuerRef{
				Name: issuer.Name, Kind: unless(issuer.Kind, usual.Kind), Group: unless(issuer.Group, usual.Group),
			}
		}
	}
	for _, object := range e.objectsOf(catalog.DRAWebhook, kinds.ValidatingWebhook) {
		configuration, err := kube.As[admissionv1.ValidatingWebhookConfiguration](object)
		if err != nil || len(configuration.Webhooks) == 0 {
			continue
		}
		webhook := configuration.Webhooks[0]
		if webhook.FailurePolicy != nil {
			live.FailurePolicy = unless(string(*webhook.FailurePolicy), byDefault.FailurePolicy)
		}
		// Beside a Certificate, the bundle is cert-manager's.
		if live.Certificate.IssuerRef.Name == "" {
			live.CABundle = base64.StdEncoding.EncodeToString(webhook.ClientConfig.CABundle)
		}
	}
	return []edit{{"the DRA webhook's certificate", func(d *draft) {
		webhook := &d.DRA.Webhook
		webhook.SecretName, webhook.Certificate = live.SecretName, live.Certificate
		webhook.CABundle, webhook.FailurePolicy = live.CABundle, live.FailurePolicy
	}}}
}
