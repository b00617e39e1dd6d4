package nodetemplate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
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

// Kubelet returns a drop-in for the kubelet's --config-dir. Labels have no place in
// that file, so a comment gives the --node-labels flag.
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
	notes := []string{
		"Save it as 50-npu.conf in the kubelet's --config-dir, and give the kubelet:",
		"  --node-labels=" + strings.Join(own, ","),
	}
	if t.KubeletRoot != "/var/lib/kubelet" {
		notes = append(notes, "  --root-dir="+t.KubeletRoot)
	}
	config := kubeletConfiguration{
		TypeMeta:           metav1.TypeMeta{APIVersion: "kubelet.config.k8s.io/v1beta1", Kind: "KubeletConfiguration"},
		RegisterWithTaints: slices.Concat(t.Taints, t.StartupTaints),
	}
	if t.RuntimeEndpoint != "" {
		config.ContainerRuntimeEndpoint = crisocket.URL(t.RuntimeEndpoint)
	}
	return document(t, slices.Concat(notes,
		note("A kubelet may not set these labels; add them with kubectl", foreign),
		note("The node must also meet", unmet),
		note("Once ready, it offers", t.resourceList()),
	), config)
}

// ClusterAutoscaler returns the tags of a node group that can scale from zero.
// Startup taints are no tags: pods would not seem to fit, and nothing would scale.
func (t Template) ClusterAutoscaler() ([]byte, error) {
	const prefix = "k8s.io/cluster-autoscaler/node-template/"
	labels, unmet := t.knownLabels()
	tags := map[string]string{}
	for key, value := range labels {
		tags[prefix+"label/"+key] = value
	}
	for _, taint := range t.Taints {
		if _, twice := tags[prefix+"taint/"+taint.Key]; twice {
			return nil, fmt.Errorf("pool %s has two taints with the key %s, and a tag can hold only one", t.Pool, taint.Key)
		}
		tags[prefix+"taint/"+taint.Key] = taint.Value + ":" + string(taint.Effect)
	}
	for name, count := range t.Resources {
		tags[prefix+"resources/"+name] = strconv.Itoa(count)
	}
	var flags, missing []string
	for _, taint := range t.StartupTaints {
		flags = append(flags, "--startup-taint="+taint.Key)
	}
	if len(t.Resources) == 0 {
		missing = []string{"without them the autoscaler cannot know that a new node offers NPUs"}
	}
	return document(t, slices.Concat(
		note("Give cluster-autoscaler", flags),
		note("The node must also meet", unmet),
		note("Set the pool's chip and devices", missing),
	), tags)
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
	for _, r := range t.Requirements {
		if r.Key == corev1.LabelHostname || r.Key == "karpenter.sh/nodepool" {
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
	return document(t, note("The node class must give nodes that offer", t.resourceList()), pool)
}
