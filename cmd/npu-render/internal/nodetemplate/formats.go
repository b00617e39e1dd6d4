package nodetemplate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// document is YAML under comments.
func document[T any](t Template, notes []string, value T) ([]byte, error) {
	text := fmt.Appendf(nil, "# Pool %s, hash %s. Written by npu-render node-template.\n", t.Pool, t.Hash)
	for _, note := range notes {
		text = fmt.Appendf(text, "# %s\n", literal.Line(note))
	}
	body, err := yaml.Marshal(value)
	return append(text, body...), err
}

// note is a comment that is left out if it has nothing to list.
func note(what string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{what + ": " + strings.Join(items, "; ")}
}

func (t Template) resourceList() []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(t.Resources)) {
		list = append(list, fmt.Sprintf("%s=%d", name, t.Resources[name]))
	}
	if list == nil {
		return t.offer.Asked()
	}
	return list
}

// inDomain reports whether a label's prefix is one of the domains or below one.
func inDomain(key string, domains ...string) bool {
	prefix, _, qualified := strings.Cut(key, "/")
	return qualified && slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) })
}

// kubeletConfiguration is the part of the kubelet's type that a drop-in sets. The
// whole type would write zero values over the node's own settings.
type kubeletConfiguration struct {
	metav1.TypeMeta          `json:",inline"`
	RegisterWithTaints       []corev1.Taint `json:"registerWithTaints,omitempty"`
	ContainerRuntimeEndpoint string         `json:"containerRuntimeEndpoint,omitempty"`
}

// The minor versions of Kubernetes from which the kubelet has --config-dir without an
// alpha switch, and containerRuntimeEndpoint in its configuration.
const (
	configDirSince     = 30
	endpointFieldSince = 27
)

func (t Template) whereToSave() string {
	if t.olderThan(configDirSince) {
		return "Add these fields to the kubelet's --config file"
	}
	return "Save it as 50-npu.conf in the kubelet's --config-dir"
}

// Kubelet returns the kubelet's settings. Labels have no place in
// its configuration file, so a comment gives the --node-labels flag.
func (t Template) Kubelet() ([]byte, error) {
	labels, unmet := t.knownLabels()
	var own, foreign []string
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		switch label := key + "=" + labels[key]; {
		case key == corev1.LabelArchStable || key == corev1.LabelOSStable || key == corev1.LabelHostname:
			unmet = append(unmet, label) // The kubelet reports these itself.
		case inDomain(key, "kubernetes.io", "k8s.io") && !kubeletapis.IsKubeletLabel(key):
			foreign = append(foreign, label) // The kubelet refuses to start with these.
		default:
			own = append(own, label)
		}
	}
	notes := []string{t.whereToSave() + ", and give the kubelet:", "  --node-labels=" + strings.Join(own, ",")}
	if t.KubeletRoot != "/var/lib/kubelet" {
		notes = append(notes, "  --root-dir="+t.KubeletRoot)
	}
	config := kubeletConfiguration{
		TypeMeta:           metav1.TypeMeta{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration"},
		RegisterWithTaints: slices.Concat(t.Taints, t.StartupTaints),
	}
	switch {
	case t.RuntimeEndpoint == "":
	case t.olderThan(endpointFieldSince):
		notes = append(notes, "  --container-runtime-endpoint="+crisocket.URL(t.RuntimeEndpoint))
	default:
		config.ContainerRuntimeEndpoint = crisocket.URL(t.RuntimeEndpoint)
	}
	if t.kubernetes == nil {
		notes = append(notes, "That needs Kubernetes 1.30. For an older one, set kubernetesVersion in the policy.")
	}
	return document(t, slices.Concat(notes,
		note("A kubelet may not set these labels; add them with kubectl", foreign),
		note("The node must also meet", unmet),
		note("Once ready, it offers", t.resourceList()),
	), config)
}

// NodeClass names a cloud provider's Karpenter node class.
type NodeClass struct {
	Group string `json:"group"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// ParseNodeClass reads GROUP/KIND/NAME.
func ParseNodeClass(text string) (NodeClass, error) {
	group, rest, _ := strings.Cut(text, "/")
	kind, name, _ := strings.Cut(rest, "/")
	problems := slices.Concat(validation.IsDNS1123Subdomain(group), validation.IsCIdentifier(kind), validation.IsDNS1123Subdomain(name))
	if len(problems) > 0 {
		return NodeClass{}, errors.New("give the node class as GROUP/KIND/NAME, such as karpenter.k8s.aws/EC2NodeClass/npu")
	}
	return NodeClass{group, kind, name}, nil
}

// nodePool is the part of Karpenter's type that is set here.
type nodePool struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            struct {
		Template struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     struct {
				NodeClassRef  NodeClass                        `json:"nodeClassRef"`
				Requirements  []corev1.NodeSelectorRequirement `json:"requirements"`
				Taints        []corev1.Taint                   `json:"taints,omitempty"`
				StartupTaints []corev1.Taint                   `json:"startupTaints,omitempty"`
				ExpireAfter   string                           `json:"expireAfter"`
			} `json:"spec"`
		} `json:"template"`
		Disruption struct {
			ConsolidationPolicy string   `json:"consolidationPolicy"`
			ConsolidateAfter    string   `json:"consolidateAfter"`
			Budgets             []budget `json:"budgets"`
		} `json:"disruption"`
	} `json:"spec"`
}

type budget struct {
	Nodes   string   `json:"nodes"`
	Reasons []string `json:"reasons,omitempty"`
}

// Karpenter returns a NodePool. Karpenter's defaults would end a job that runs for
// weeks, so this one never expires, repacks or drifts a node: it removes empty ones.
func (t Template) Karpenter(class NodeClass) ([]byte, error) {
	var needNewer []string
	for _, r := range t.Requirements {
		if refusedByOldKarpenter(r.Key) && !slices.Contains(needNewer, r.Key) {
			needNewer = append(needNewer, r.Key)
		}
		reserved := inDomain(r.Key, "karpenter.sh") && r.Key != "karpenter.sh/capacity-type"
		if r.Key == corev1.LabelHostname || reserved {
			return nil, fmt.Errorf("pool %s selects on %s, which a NodePool may not require", t.Pool, r.Key)
		}
	}
	var pool nodePool
	pool.APIVersion, pool.Kind, pool.Metadata.Name = "karpenter.sh/v1", "NodePool", "npu-"+t.Pool
	if len(pool.Metadata.Name) > validation.LabelValueMaxLength { // Karpenter puts the name in a label.
		pool.Metadata.Name = t.Pool
	}
	pool.Metadata.Annotations = map[string]string{node.AnnotationPoolHash: t.Hash}
	pool.Spec.Template.Metadata.Labels = t.Labels
	spec := &pool.Spec.Template.Spec
	spec.NodeClassRef, spec.Requirements = class, append([]corev1.NodeSelectorRequirement{}, t.Requirements...)
	spec.Taints, spec.StartupTaints, spec.ExpireAfter = t.Taints, t.StartupTaints, "Never"
	disruption := &pool.Spec.Disruption
	disruption.ConsolidationPolicy, disruption.ConsolidateAfter = "WhenEmpty", "30m"
	disruption.Budgets = []budget{{Nodes: "0", Reasons: []string{"Drifted"}}, {Nodes: "10%"}}
	return document(t, slices.Concat(
		note("The node class must give nodes that offer", t.resourceList()),
		note("This needs Karpenter 1.9. For an older one, select the pool by other labels than", needNewer),
	), pool)
}

// refusedByOldKarpenter reports whether Karpenter up to 1.8 refuses a requirement on a label of Kubernetes' domains.
func refusedByOldKarpenter(key string) bool {
	wellKnown := []string{
		corev1.LabelArchStable, corev1.LabelOSStable, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelInstanceType,
		corev1.LabelFailureDomainBetaZone, corev1.LabelFailureDomainBetaRegion, kubeletapis.LabelArch, kubeletapis.LabelOS,
	}
	allowed := slices.Contains(wellKnown, key) || inDomain(key, "node.kubernetes.io", "node-restriction.kubernetes.io", "kops.k8s.io")
	return inDomain(key, "kubernetes.io", "k8s.io") && !allowed
}
