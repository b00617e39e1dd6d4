package kuberules

import (
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) template(template *corev1.PodTemplateSpec, path *field.Path) {
	pod, at := &template.Spec, path.Child("spec")
	c.inherited(template, path.Child("metadata"))
	c.podAnnotations(template.Annotations, pod, path.Child("metadata", "annotations"))

	c.volumes(pod.Volumes, at.Child("volumes"))
	c.containers(pod, at)
	c.podResources(pod, at)
	c.podSecurity(pod, at)
	c.placement(pod, at)
	c.network(pod, at)

	oneOf(c, at.Child("restartPolicy"), pod.RestartPolicy, "", corev1.RestartPolicyAlways)
	c.forbidIf(pod.ActiveDeadlineSeconds != nil, at.Child("activeDeadlineSeconds"), "the pods of a DaemonSet or Deployment have no deadline")
	atLeast(c, at.Child("terminationGracePeriodSeconds"), pod.TerminationGracePeriodSeconds, 0)
	c.optional(at.Child("serviceAccountName"), pod.ServiceAccountName, validation.IsDNS1123Subdomain)
	if pod.ServiceAccountName == "" {
		c.optional(at.Child("serviceAccount"), pod.DeprecatedServiceAccount, validation.IsDNS1123Subdomain)
	}
	if pod.RuntimeClassName != nil {
		c.required(at.Child("runtimeClassName"), *pod.RuntimeClassName, validation.IsDNS1123Subdomain)
	}
	if pod.OS != nil {
		c.ours(func() { oneOf(c, at.Child("os", "name"), pod.OS.Name, corev1.Linux) })
	}
	c.ours(func() {
		c.forbidIf(len(pod.Overhead) > 0, at.Child("overhead"), "is set by the server, from the RuntimeClass")
	})
	secrets := seen{}
	for i, secret := range pod.ImagePullSecrets {
		name := at.Child("imagePullSecrets").Index(i).Child("name")
		secrets.once(c, name, secret.Name)
	}
	for i, gate := range pod.ReadinessGates {
		c.required(at.Child("readinessGates").Index(i).Child("conditionType"), string(gate.ConditionType), content.IsLabelKey)
	}
	c.resourceClaims(pod.ResourceClaims, at.Child("resourceClaims"))
}

func (c *checker) resourceClaims(claims []corev1.PodResourceClaim, path *field.Path) {
	names := seen{}
	for i, claim := range claims {
		at := path.Index(i)
		c.required(at.Child("name"), claim.Name, validation.IsDNS1123Label)
		names.once(c, at.Child("name"), claim.Name)
		c.exactlyOne(at, "resourceClaimName and resourceClaimTemplateName",
			claim.ResourceClaimName != nil, claim.ResourceClaimTemplateName != nil)
		if claim.ResourceClaimName != nil {
			c.required(at.Child("resourceClaimName"), *claim.ResourceClaimName, validation.IsDNS1123Subdomain)
		}
		if claim.ResourceClaimTemplateName != nil {
			c.required(at.Child("resourceClaimTemplateName"), *claim.ResourceClaimTemplateName, validation.IsDNS1123Subdomain)
		}
	}
}

func (c *checker) placement(pod *corev1.PodSpec, path *field.Path) {
	c.labels(pod.NodeSelector, path.Child("nodeSelector"))
	c.optional(path.Child("nodeName"), pod.NodeName, validation.IsDNS1123Subdomain)
	c.affinity(pod.Affinity, path.Child("affinity"))
	c.tolerations(pod.Tolerations, path.Child("tolerations"))
	c.topologySpread(pod.TopologySpreadConstraints, path.Child("topologySpreadConstraints"))
	c.optional(path.Child("priorityClassName"), pod.PriorityClassName, validation.IsDNS1123Subdomain)
	const derived = "is set by the server, from priorityClassName"
	c.ours(func() {
		c.forbidIf(pod.Priority != nil, path.Child("priority"), derived)
		c.forbidIf(pod.PreemptionPolicy != nil, path.Child("preemptionPolicy"), derived)
	})
	gates := seen{}
	for i, gate := range pod.SchedulingGates {
		at := path.Child("schedulingGates").Index(i).Child("name")
		c.required(at, gate.Name, content.IsLabelKey)
		gates.once(c, at, gate.Name)
	}
	c.forbidIf(pod.NodeName != "" && len(pod.SchedulingGates) > 0, path.Child("nodeName"), "cannot be set together with schedulingGates")
}

func (c *checker) network(pod *corev1.PodSpec, path *field.Path) {
	c.optional(path.Child("hostname"), pod.Hostname, validation.IsDNS1123Label)
	c.optional(path.Child("subdomain"), pod.Subdomain, validation.IsDNS1123Label)
	addresses := seen{}
	for i, alias := range pod.HostAliases {
		at := path.Child("hostAliases").Index(i)
		c.required(at.Child("ip"), alias.IP, ipAddress)
		addresses.once(c, at.Child("ip"), alias.IP)
		for j, name := range alias.Hostnames {
			c.required(at.Child("hostnames").Index(j), name, validation.IsDNS1123Subdomain)
		}
	}

	oneOf(c, path.Child("dnsPolicy"), pod.DNSPolicy,
		"", corev1.DNSClusterFirst, corev1.DNSClusterFirstWithHostNet, corev1.DNSDefault, corev1.DNSNone)
	dns, at := pod.DNSConfig, path.Child("dnsConfig")
	hasServer := dns != nil && len(dns.Nameservers) > 0
	c.requireIf(pod.DNSPolicy == corev1.DNSNone && !hasServer, at.Child("nameservers"), "dnsPolicy: None needs a name server")
	if dns == nil {
		return
	}
	c.forbidIf(len(dns.Nameservers) > 3, at.Child("nameservers"), "takes at most 3 addresses")
	for i, server := range dns.Nameservers {
		c.required(at.Child("nameservers").Index(i), server, ipAddress)
	}
	c.forbidIf(len(dns.Searches) > 32 || len(strings.Join(dns.Searches, " ")) > 2048, at.Child("searches"),
		"takes at most 32 domains and 2048 characters")
	for i, domain := range dns.Searches {
		c.searchDomain(at.Child("searches").Index(i), domain)
	}
	for i, option := range dns.Options {
		c.required(at.Child("options").Index(i).Child("name"), option.Name)
	}
}

func ipAddress(value string) []string {
	address, err := netip.ParseAddr(value)
	return reasonIf(err != nil || address.Zone() != "" || address.Is4In6(), "must be an IP address, such as 10.0.0.1")
}

// searchDomain may be a single dot, or hold underscores, from Kubernetes 1.33.
func (c *checker) searchDomain(path *field.Path, domain string) {
	name := strings.TrimSuffix(domain, ".")
	strict := func() { c.required(path, name, validation.IsDNS1123Subdomain) }
	if domain == "." || len(validation.IsDNS1123SubdomainWithUnderscore(name)) == 0 {
		c.before(33, strict)
		return
	}
	strict()
}
