package components

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var draWebhook = build.Row{
	Name: catalog.DRAWebhook, Base: "dra-webhook", Group: &draServices,
	Section: func(s *policy.Spec) build.Section {
		return draSection(s.DRA.Webhook, s.DRA.Webhook.Child, s.DRA.Placement)
	},
	Workloads: []build.Workload{{Container: "dra-webhook", Configure: configureDRAWebhook}},
	Check:     checkDRAWebhook,
}

func configureDRAWebhook(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings := in.Spec.DRA.Webhook
	draft.SetFlagFor("tlsCertFile", "tls-cert-file", settings.TLSCertFile)
	draft.SetFlagFor("tlsPrivateKeyFile", "tls-private-key-file", settings.TLSPrivateKeyFile)
	draft.SetFlagFor("port", "port", strconv.Itoa(int(settings.Port)))
	draft.SetFlag("driver-name", in.Spec.DRA.DriverName)
	draft.Port("https", settings.Port)
	draft.Volumes(corev1.Volume{
		Name: ascend.DRAWebhookVolume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: settings.SecretName}},
	})
	service := object.Find[*corev1.Service](draft.Objects())
	service.Spec.Ports[0].Port = settings.Port

	configuration := object.Find[*admissionv1.ValidatingWebhookConfiguration](draft.Objects())
	webhook := &configuration.Webhooks[0]
	webhook.FailurePolicy = new(admissionv1.FailurePolicyType(settings.FailurePolicy))
	webhook.ClientConfig.Service.Namespace, webhook.ClientConfig.Service.Port = service.Namespace, new(settings.Port)
	webhook.MatchConditions[0].Expression = renameDriver(webhook.MatchConditions[0].Expression, in.Spec.DRA)
	switch {
	case settings.Certificate.IssuerRef.Name != "":
		certificate := includeCertificate(draft, settings, service.Name+"."+service.Namespace+".svc")
		object.Annotate(configuration, "cert-manager.io/inject-ca-from", certificate.Namespace+"/"+certificate.Name)
	case settings.CABundle != "":
		var err error
		if webhook.ClientConfig.CABundle, err = readCABundle(settings.CABundle); err != nil {
			found.Put(finding.New(finding.InvalidValue, in.At("caBundle"), "%v", err).WithFix("Give the CA's certificates alone, as PEM."))
		}
	default:
		found.Put(finding.New(finding.CannotWork, in.At("caBundle"),
			"the API server is given no CA for the certificate in the Secret %s, so it cannot call the webhook", settings.SecretName).
			WithFix("Set caBundle, or have cert-manager do both with certificate.issuerRef."))
	}
}

// certificateSpec is the part of cert-manager's type that the base sets.
type certificateSpec struct {
	SecretName string           `json:"secretName"`
	Duration   string           `json:"duration"`
	DNSNames   []string         `json:"dnsNames"`
	IssuerRef  policy.IssuerRef `json:"issuerRef"`
}

func includeCertificate(draft *build.Draft, settings policy.DRAWebhook, host string) *object.Opaque {
	certificate := object.Find[*object.Opaque](draft.Include("dra-webhook-certificate"))
	// The base and the text cannot fail as JSON.
	var spec certificateSpec
	_ = json.Unmarshal(certificate.Spec, &spec)
	spec.SecretName, spec.DNSNames, spec.IssuerRef = settings.SecretName, []string{host}, settings.Certificate.IssuerRef
	certificate.Spec, _ = json.Marshal(spec)
	return certificate
}

// readCABundle decodes what is base64, and takes anything else as it stands, like the operator.
func readCABundle(text string) ([]byte, error) {
	bundle, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil {
		bundle = []byte(text)
	}
	block, rest := pem.Decode(bundle)
	if block == nil {
		return nil, errors.New("it holds no certificate")
	}
	for ; block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return nil, errors.New("it holds something other than certificates, such as a key, which would be rendered for all to read")
		}
	}
	return bundle, nil
}

func checkDRAWebhook(stack build.View, found *finding.Collector) {
	server := stack.ClusterWide(catalog.DRAWebhook)
	pod := server.Pod()
	for _, setting := range []struct{ field, flag string }{{"tlsCertFile", "tls-cert-file"}, {"tlsPrivateKeyFile", "tls-private-key-file"}} {
		if file := pod.FlagValue(setting.flag); file != "" && pod.MountOf(file) == nil {
			found.Put(finding.New(finding.WiredSetting, server.At(setting.field), "nothing is mounted at %s, so the webhook would not start", file).
				WithFix("The Secret's files are in /tls. Mount any other with volumeSpec."))
		}
	}
}
