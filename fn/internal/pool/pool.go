// Package pool resolves a policy's pools: it merges each over the cluster-wide
// settings, and works out from their requirements which nodes they can share.
package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// Pool is a pool with everything that holds for its nodes.
type Pool struct {
	policy.Pool
	// Path is the pool's place in the policy; nil for a default pool that is not written out.
	Path *field.Path
	// Spec is the policy as it applies to the pool: its host and node sections are merged.
	Spec *policy.Spec
}

// ClusterWide is the default pool as it is when the policy does not configure it.
func ClusterWide(spec *policy.Spec) Pool {
	return Pool{Pool: policy.Pool{Name: node.DefaultPool}, Spec: spec}
}

// Resolve returns the pools sorted by name, the default pool among them. Of two
// with one name, which is an error, it keeps the first.
func Resolve(spec *policy.Spec) []Pool {
	var pools []Pool
	for i, written := range spec.Pools {
		pools = append(pools, Pool{written, field.NewPath("spec", "pools").Index(i), merged(spec, written)})
	}
	pools = append(pools, ClusterWide(spec))
	slices.SortStableFunc(pools, func(a, b Pool) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(pools, func(a, b Pool) bool { return a.Name == b.Name })
}

// IsOff reports whether the pool is switched off, and so gets no workloads.
func (p Pool) IsOff() bool { return p.Enabled != nil && !*p.Enabled }

// DeviceCount returns how many devices each node has, or 0 if the pool does not say.
func (p Pool) DeviceCount() int {
	if p.Devices == nil {
		return 0
	}
	return int(*p.Devices)
}

// Suffixed derives the pool's own name or label value from a shared one. The
// default pool's is the shared one itself.
func (p Pool) Suffixed(name string) string {
	if p.Name == node.DefaultPool {
		return name
	}
	return Suffix(name, p.Name)
}

// Suffix joins a name and a pool's name. A result that would not fit a label value
// is cut, and ends in a hash of the whole. Live objects have these names, so the
// rule can never change.
func Suffix(name, pool string) string {
	const hashLength = 10
	whole := name + "-" + pool
	if len(whole) <= validation.LabelValueMaxLength {
		return whole
	}
	kept := whole[:validation.LabelValueMaxLength-hashLength-1]
	return strings.TrimRight(kept, "-._") + "-" + object.Hash([]byte(whole))[:hashLength]
}

// AllRequirements returns the node selector and the requirements as one sorted
// list, so that the order in which they were written makes no difference.
func (p Pool) AllRequirements() []corev1.NodeSelectorRequirement {
	var all []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(p.NodeSelector)) {
		all = append(all, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{p.NodeSelector[key]}})
	}
	for _, r := range p.Requirements {
		r.Values = slices.Compact(slices.Sorted(slices.Values(r.Values)))
		all = append(all, r)
	}
	compare := func(a, b corev1.NodeSelectorRequirement) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Operator, b.Operator), slices.Compare(a.Values, b.Values))
	}
	slices.SortFunc(all, compare)
	return slices.CompactFunc(all, func(a, b corev1.NodeSelectorRequirement) bool { return compare(a, b) == 0 })
}

// Node describes the pool to the agent, as far as the pool itself settles it. The
// components add what they deploy.
func (p Pool) Node() node.Pool {
	described := node.Pool{
		Name:            p.Name,
		Requirements:    p.AllRequirements(),
		Chip:            p.Chip,
		Devices:         p.DeviceCount(),
		AcceleratorType: p.AcceleratorType,
		Taints:          sortedTaints(p.Taints),
		StartupTaints:   sortedTaints(p.StartupTaints),
		KubeletRoot:     p.Spec.Host.KubeletRoot,
		DriverPath:      p.Spec.Host.DriverPath,
		RuntimeEndpoint: p.Spec.Host.RuntimeEndpoint,
		Settings:        node.PoolSettings{NetworkRequired: p.Network.Required},
	}
	if p.Shares() {
		described.Settings.Layout = p.Layout().String()
	}
	described.Settings.Disabled = p.IsOff()
	described.Hash = hash(described, p.Spec.Host)
	return described
}

// hash covers what a node is built and registered with. It leaves out what a sync
// changes on a running node, such as images, flags and the driver's version: a
// provisioner may replace the nodes of a pool whose hash changes. Nodes keep the
// hash, so a new fact may only be a new line that is absent by default.
func hash(p node.Pool, host policy.Host) string {
	var facts strings.Builder
	fmt.Fprintf(&facts, "pool %q %q %d %q\n", p.Name, p.Chip, p.Devices, p.AcceleratorType)
	fmt.Fprintf(&facts, "host %q %q %q %q %q\n",
		host.KubeletRoot, host.DevicePluginDir, host.DriverPath, host.RuntimeEndpoint, host.RuntimeConfig)
	for _, r := range p.Requirements {
		fmt.Fprintf(&facts, "requirement %q %s %q\n", r.Key, r.Operator, r.Values)
	}
	for _, taint := range p.Taints {
		fmt.Fprintf(&facts, "taint %q %q %s\n", taint.Key, taint.Value, taint.Effect)
	}
	for _, taint := range p.StartupTaints {
		fmt.Fprintf(&facts, "startup taint %q %q %s\n", taint.Key, taint.Value, taint.Effect)
	}
	return object.Hash([]byte(facts.String()))[:16]
}

func sortedTaints(taints []corev1.Taint) []corev1.Taint {
	return slices.SortedFunc(slices.Values(taints), func(a, b corev1.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
	})
}
