// Package nodetemplate says what a new node of a pool must register with, in the
// forms that a kubelet, Karpenter and cluster-autoscaler read.
package nodetemplate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/offer"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Template is what a pool asks of its nodes.
type Template struct {
	Pool string `json:"pool"`
	// Hash is what the agent records on a node when it is first ready.
	Hash string `json:"hash"`
	// Labels are those that the agent would write. A node that registers with them
	// gets its pods sooner, and an autoscaler can see that pods would fit it.
	Labels map[string]string `json:"labels"`
	// Requirements are what the node's labels must meet to be in the pool.
	Requirements  []corev1.NodeSelectorRequirement `json:"requirements,omitempty"`
	Taints        []corev1.Taint                   `json:"taints,omitempty"`
	StartupTaints []corev1.Taint                   `json:"startupTaints,omitempty"`
	// ResourceNames are what jobs must ask for. It is empty if that depends on a chip that the pool does not name.
	ResourceNames []string `json:"resourceNames,omitempty"`
	// Resources is empty unless the pool has both chip and devices, and they settle the amounts.
	Resources map[string]int `json:"resources,omitempty"`
	// DRADriver is set, in place of those two, where the nodes publish their cards in its ResourceSlices.
	DRADriver string `json:"draDriver,omitempty"`

	KubeletRoot     string `json:"kubeletRoot"`
	RuntimeEndpoint string `json:"runtimeEndpoint,omitempty"`

	offer offer.Offer
	// kubernetes is nil if the policy names no version.
	kubernetes *version.Version
}

func (t Template) olderThan(minor uint) bool {
	return t.kubernetes != nil && t.kubernetes.Minor() < minor
}

// devicePlugin returns the pod of a pool's plugin, or an empty one if that is not managed.
func devicePlugin(result fn.Result, pool node.Pool) (*corev1.PodTemplateSpec, error) {
	var plugin appsv1.DaemonSet
	for _, o := range result.Objects {
		if o.Component == pool.Settings.Plugin.Component() && o.Pool == pool.Name && o.Kind == kinds.DaemonSet.Kind {
			return &plugin.Spec.Template, yaml.Unmarshal(o.YAML, &plugin)
		}
	}
	return &plugin.Spec.Template, nil
}

// Of returns the template of one pool of a rendered policy.
func Of(result fn.Result, kubernetesVersion, name string) (Template, error) {
	config := result.Agent
	i := slices.IndexFunc(config.Pools, func(p node.Pool) bool { return p.Name == name })
	if i < 0 {
		var names []string
		for _, p := range config.Pools {
			names = append(names, p.Name)
		}
		return Template{}, fmt.Errorf("the policy has no pool %q; it has %s", name, strings.Join(names, ", "))
	}
	pool := config.Pools[i]
	if pool.Settings.Disabled {
		return Template{}, fmt.Errorf("the pool %s is switched off, and takes no node; name another with --pool", name)
	}
	plugin, err := devicePlugin(result, pool)
	if err != nil {
		return Template{}, err
	}
	t := Template{
		Pool: pool.Name, Hash: pool.Hash, Labels: map[string]string{node.LabelPool: pool.Name, node.LabelPresent: ""},
		Requirements: pool.Requirements, Taints: pool.Taints, StartupTaints: slices.Clone(pool.StartupTaints),
		KubeletRoot: pool.KubeletRoot, RuntimeEndpoint: pool.RuntimeEndpoint,
	}
	if accelerator := pool.Chip.Accelerator(); accelerator != "" {
		t.Labels[ascend.LabelAccelerator] = accelerator
	}
	if known, _ := t.knownLabels(); known[corev1.LabelArchStable] != "" {
		t.Labels[ascend.LabelHostArch] = ascend.HostArch(known[corev1.LabelArchStable])
	}
	if pool.AcceleratorType != "" {
		t.Labels[ascend.LabelAcceleratorType] = pool.AcceleratorType
	}
	if plugin := pool.Settings.Plugin; plugin != node.PluginDefault {
		t.Labels[node.LabelPlugin] = string(plugin)
	}
	if pool.Settings.VNPULabel {
		t.Labels[ascend.LabelVNPU] = ascend.VNPUValue
	}
	if pool.Layout() == string(sharing.Soft) {
		t.Labels[sharing.SoftLabel] = sharing.SoftLabelValue
	}
	t.kubernetes, _ = version.ParseGeneric(kubernetesVersion) // The render has refused one that is set and malformed.
	t.offer = offer.Plugin{Component: pool.Settings.Plugin.Component(), Template: plugin, Chip: pool.Chip, Devices: pool.Devices}.Offer()
	t.ResourceNames, t.Resources, t.DRADriver = t.offer.Names, t.offer.Amounts, t.offer.Driver
	// A gate taint that nothing removes would keep every job off the node for good.
	gate := corev1.Taint{Key: config.GateTaint, Effect: corev1.TaintEffectNoSchedule}
	hasAgent := slices.ContainsFunc(result.Objects, func(o fn.Object) bool { return o.Component == node.Agent })
	listed := slices.ContainsFunc(t.StartupTaints, func(taint corev1.Taint) bool { return taint.MatchTaint(&gate) })
	if hasAgent && config.Gate != node.GateNone && !listed {
		t.StartupTaints = append(t.StartupTaints, gate)
	}
	return t, nil
}

// knownLabels returns Labels and each label for which a requirement allows only one
// value. unmet describes the other requirements.
func (t Template) knownLabels() (labels map[string]string, unmet []string) {
	labels = maps.Clone(t.Labels)
	for _, r := range t.Requirements {
		if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
			labels[r.Key] = r.Values[0]
		} else {
			unmet = append(unmet, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Key, r.Operator, strings.Join(r.Values, ","))))
		}
	}
	return labels, unmet
}
