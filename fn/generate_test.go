package fn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// draft is a valid policy, as fragments of flow-style YAML that a test can change.
type draft struct {
	top      []string
	sections map[node.Component][]string
	pools    []string
}

var components, nodeComponents = catalogued()

// catalogued lists every component, and those that a pool can override.
func catalogued() (all, perPool []node.Component) {
	for _, c := range catalog.All() {
		if c.Name.Section() != string(c.Name) || c.OnlyInPools {
			continue // It has other fields, and tests of its own.
		}
		all = append(all, c.Name)
		if c.Role.PerPool() {
			perPool = append(perPool, c.Name)
		}
	}
	return all, perPool
}

// edits suit every section. Each sets another key.
var edits = []string{
	"env: [{name: A, value: '1'}, {name: B, value: two}]",
	"resources: {limits: {ephemeral-storage: 2Gi, example.com/thing: 1}}",
	"nodeSelector: {disk: ssd, zone: a}",
	"tolerations: [{key: x, operator: Exists}]",
	"podLabels: {team: ml, tier: '2'}",
	"podAnnotations: {b: '2', a: '1'}",
	"priorityClassName: high",
	"terminationGracePeriodSeconds: 7",
	"volumeSpec: {volumes: [{name: extra, emptyDir: {}}], volumeMounts: [{name: extra, mountPath: /extra}]}",
	"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: k, operator: Exists}]}]}}}",
}

var releases = []string{"v6.0.0", "v7.1.RC1", "v7.3.0", "v26.0.0", "v26.1.0"}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func some(r *rand.Rand, from []string, oneIn int) []string {
	return slices.DeleteFunc(slices.Clone(from), func(string) bool { return r.IntN(oneIn) > 0 })
}

func newDraft(r *rand.Rand) draft {
	d := draft{sections: map[node.Component][]string{}}
	d.top = some(r, []string{
		"namespace: ascend", "kubernetesVersion: '1.31'", "daemonsets: {labels: {b: '2', a: '1'}}",
		"images: {mirror: m.example.com/npu, pullSecrets: [s]}",
	}, 2)
	d.top = append(d.top, "release: "+pick(r, releases))
	for _, c := range components {
		d.sections[c] = some(r, edits, 5)
	}
	d.sections[node.Driver] = append(d.sections[node.Driver], "version: 25.5.0")
	for i := range r.IntN(3) {
		d.pools = append(d.pools, newPool(r, fmt.Sprintf("p%d", i)))
	}
	return d
}

func newPool(r *rand.Rand, name string) string {
	fields := some(r, []string{
		"devices: 8", "taints: [{key: t, effect: NoSchedule}]", "host: {kubeletRoot: /data/kubelet, runtimeEndpoint: /run/k0s/containerd.sock}",
	}, 2)
	fields = append(fields, "name: "+name)
	if name != node.DefaultPool {
		fields = append(fields, "nodeSelector: {rack: "+name+"}")
	}
	for _, c := range nodeComponents {
		section := some(r, edits, 6)
		if name != node.DefaultPool {
			section = append(section, some(r, []string{"managed: false"}, 5)...)
		}
		if c == node.NodeD || c == node.DevicePlugin {
			section = append(section, some(r, []string{"imageSpec: {tag: " + pick(r, releases) + "}"}, 2)...)
		}
		fields = append(fields, fmt.Sprintf("%s: {%s}", c, strings.Join(section, ", ")))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

func (d draft) spec() string {
	fields := slices.Clone(d.top)
	for _, c := range components {
		section := d.sections[c]
		if known, _ := catalog.Find(c); known.OptIn && !slices.Contains(section, "managed: false") {
			section = append(slices.Clip(section), "managed: true")
		}
		fields = append(fields, fmt.Sprintf("%s: {%s}", c, strings.Join(section, ", ")))
	}
	return strings.Join(append(fields, "pools: ["+strings.Join(d.pools, ", ")+"]"), ", ")
}

// seeds yields the same few generators on every run.
func seeds(count int) func(func(*rand.Rand) bool) {
	return func(yield func(*rand.Rand) bool) {
		for seed := range uint64(fewerIfShort(count)) {
			if !yield(rand.New(rand.NewPCG(seed, 1))) {
				return
			}
		}
	}
}
