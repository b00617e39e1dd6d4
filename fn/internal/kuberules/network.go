package kuberules

import (
	"cmp"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) protocol(protocol corev1.Protocol, path *field.Path) {
	oneOf(c, path, protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
}

// service leaves out what depends on the cluster: its ranges of addresses and
// node ports, and its IP families.
func (c *checker) service(service *corev1.ServiceSpec, path *field.Path) {
	// An ExternalName would cut the Service off from the pods that it is rendered for.
	c.ours(func() {
		oneOf(c, path.Child("type"), service.Type, "", corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer)
	})
	balanced := service.Type == corev1.ServiceTypeLoadBalancer
	exposed := balanced || service.Type == corev1.ServiceTypeNodePort
	c.labels(service.Selector, path.Child("selector"))
	c.serviceAddresses(service, exposed, path)
	c.requireIf(len(service.Ports) == 0 && service.ClusterIP != corev1.ClusterIPNone, path.Child("ports"), "")
	c.servicePorts(service.Ports, exposed, path.Child("ports"))

	oneOf(c, path.Child("sessionAffinity"), service.SessionAffinity, "", corev1.ServiceAffinityNone, corev1.ServiceAffinityClientIP)
	if config := service.SessionAffinityConfig; config != nil && config.ClientIP != nil {
		between(c, path.Child("sessionAffinityConfig", "clientIP", "timeoutSeconds"), config.ClientIP.TimeoutSeconds, 1, 86400)
	}
	oneOf(c, path.Child("externalTrafficPolicy"), service.ExternalTrafficPolicy, "", "Cluster", "Local")
	c.forbidIf(service.ExternalTrafficPolicy != "" && !exposed, path.Child("externalTrafficPolicy"), "needs the type NodePort or LoadBalancer")
	healthChecked := balanced && service.ExternalTrafficPolicy == "Local"
	c.forbidIf(service.HealthCheckNodePort != 0 && !healthChecked,
		path.Child("healthCheckNodePort"), "needs the type LoadBalancer and externalTrafficPolicy: Local")
	between(c, path.Child("healthCheckNodePort"), &service.HealthCheckNodePort, 0, 65535)
	oneOfIfSet(c, path.Child("internalTrafficPolicy"), service.InternalTrafficPolicy, "Cluster", "Local")
	oneOfIfSet(c, path.Child("trafficDistribution"), service.TrafficDistribution, "PreferClose", "PreferSameZone", "PreferSameNode")

	for _, name := range setFields(reflect.ValueOf(*service)) {
		c.forbidIf(!balanced && slices.Contains([]string{"loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts"}, name),
			path.Child(name), "needs the type LoadBalancer")
	}
	if service.LoadBalancerClass != nil {
		c.required(path.Child("loadBalancerClass"), *service.LoadBalancerClass, content.IsLabelKey)
	}
	for i, block := range service.LoadBalancerSourceRanges {
		c.required(path.Child("loadBalancerSourceRanges").Index(i), strings.TrimSpace(block), addressBlock)
	}
}

func (c *checker) serviceAnnotations(service *corev1.Service, path *field.Path) {
	if blocks, ok := service.Annotations[corev1.AnnotationLoadBalancerSourceRangesKey]; ok {
		at := path.Key(corev1.AnnotationLoadBalancerSourceRangesKey)
		c.forbidIf(service.Spec.Type != corev1.ServiceTypeLoadBalancer, at, "needs the type LoadBalancer")
		for block := range strings.SplitSeq(blocks, ",") {
			c.required(at, strings.TrimSpace(block), addressBlock)
		}
	}
	mode, hasMode := service.Annotations[corev1.AnnotationTopologyMode]
	hints, hasHints := service.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints]
	c.forbidIf(hasMode && hasHints && mode != hints, path.Key(corev1.AnnotationTopologyMode),
		"must equal "+corev1.DeprecatedAnnotationTopologyAwareHints)
}

func (c *checker) serviceAddresses(service *corev1.ServiceSpec, exposed bool, path *field.Path) {
	if service.ClusterIP == corev1.ClusterIPNone {
		c.forbidIf(exposed || len(service.ClusterIPs) > 1, path.Child("clusterIP"), "None needs the type ClusterIP and no other address")
	} else {
		c.optional(path.Child("clusterIP"), service.ClusterIP, ipAddress)
	}
	for i, address := range service.ClusterIPs {
		if i == 0 {
			c.forbidIf(address != service.ClusterIP || address == "", path.Child("clusterIPs").Index(i), "must equal clusterIP")
		} else {
			c.required(path.Child("clusterIPs").Index(i), address, ipAddress)
		}
	}
	for i, address := range service.ExternalIPs {
		parsed, err := netip.ParseAddr(address)
		c.required(path.Child("externalIPs").Index(i), address, ipAddress)
		c.forbidIf(err == nil && !parsed.IsGlobalUnicast(), path.Child("externalIPs").Index(i), "must be an address that other hosts can reach")
	}
	oneOfIfSet(c, path.Child("ipFamilyPolicy"), service.IPFamilyPolicy, "SingleStack", "PreferDualStack", "RequireDualStack")
	single := service.IPFamilyPolicy == nil || *service.IPFamilyPolicy == corev1.IPFamilyPolicySingleStack
	c.forbidIf(single && max(len(service.IPFamilies), len(service.ClusterIPs)) > 1, path.Child("ipFamilyPolicy"),
		"two families need a dual-stack policy")
	families := seen{}
	for i, family := range service.IPFamilies {
		oneOf(c, path.Child("ipFamilies").Index(i), family, corev1.IPv4Protocol, corev1.IPv6Protocol)
		families.once(c, path.Child("ipFamilies").Index(i), string(family))
	}
}

func (c *checker) servicePorts(ports []corev1.ServicePort, exposed bool, path *field.Path) {
	names, numbers, nodePorts := seen{}, seen{}, seen{}
	for i, port := range ports {
		at, protocol := path.Index(i), cmp.Or(port.Protocol, corev1.ProtocolTCP)
		c.requireIf(len(ports) > 1 && port.Name == "", at.Child("name"), "one of several ports needs a name")
		c.optional(at.Child("name"), port.Name, validation.IsDNS1123Label)
		names.once(c, at.Child("name"), port.Name)
		c.protocol(protocol, at.Child("protocol"))
		c.port(intstr.FromInt32(port.Port), at.Child("port"))
		numbers.once(c, at.Child("port"), fmt.Sprintf("%d/%s", port.Port, protocol))
		if port.TargetPort.IntVal != 0 || port.TargetPort.StrVal != "" {
			c.port(port.TargetPort, at.Child("targetPort"))
		}
		if port.AppProtocol != nil {
			c.required(at.Child("appProtocol"), *port.AppProtocol, content.IsLabelKey)
		}
		if port.NodePort != 0 {
			c.forbidIf(!exposed, at.Child("nodePort"), "needs the type NodePort or LoadBalancer")
			c.port(intstr.FromInt32(port.NodePort), at.Child("nodePort"))
			nodePorts.once(c, at.Child("nodePort"), fmt.Sprintf("%d/%s", port.NodePort, protocol))
		}
	}
}

func (c *checker) networkPolicy(policy *networkingv1.NetworkPolicySpec, path *field.Path) {
	c.selector(&policy.PodSelector, path.Child("podSelector"))
	c.forbidIf(len(policy.PolicyTypes) > 2, path.Child("policyTypes"), "takes at most two types")
	for i, direction := range policy.PolicyTypes {
		oneOf(c, path.Child("policyTypes").Index(i), direction, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	}
	for i, rule := range policy.Ingress {
		c.policyPorts(rule.Ports, path.Child("ingress").Index(i).Child("ports"))
		c.peers(rule.From, path.Child("ingress").Index(i).Child("from"))
	}
	for i, rule := range policy.Egress {
		c.policyPorts(rule.Ports, path.Child("egress").Index(i).Child("ports"))
		c.peers(rule.To, path.Child("egress").Index(i).Child("to"))
	}
}

func (c *checker) policyPorts(ports []networkingv1.NetworkPolicyPort, path *field.Path) {
	for i, port := range ports {
		at := path.Index(i)
		if port.Protocol != nil {
			c.protocol(*port.Protocol, at.Child("protocol"))
		}
		if port.Port != nil {
			c.port(*port.Port, at.Child("port"))
		}
		if port.Port != nil && port.Port.Type == intstr.Int {
			between(c, at.Child("endPort"), port.EndPort, port.Port.IntVal, 65535)
		} else {
			c.forbidIf(port.EndPort != nil, at.Child("endPort"), "needs a port given by its number")
		}
	}
}

func (c *checker) peers(peers []networkingv1.NetworkPolicyPeer, path *field.Path) {
	for i, peer := range peers {
		at := path.Index(i)
		c.exactlyOne(at, "ipBlock and the selectors", peer.IPBlock != nil, peer.PodSelector != nil || peer.NamespaceSelector != nil)
		c.selector(peer.PodSelector, at.Child("podSelector"))
		c.selector(peer.NamespaceSelector, at.Child("namespaceSelector"))
		if peer.IPBlock == nil {
			continue
		}
		c.required(at.Child("ipBlock", "cidr"), peer.IPBlock.CIDR, addressBlock)
		for j, except := range peer.IPBlock.Except {
			whole, _ := netip.ParsePrefix(peer.IPBlock.CIDR)
			if part, err := netip.ParsePrefix(except); err != nil || !whole.Contains(part.Addr()) || part.Bits() <= whole.Bits() {
				invalid(c, at.Child("ipBlock", "except").Index(j), except, "must be a smaller block inside cidr")
			}
		}
	}
}

func addressBlock(value string) []string {
	_, err := netip.ParsePrefix(value)
	return reasonIf(err != nil, "must be a block of addresses, such as 10.0.0.0/8")
}
