package adopt

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// orphanLabels are those of npu-feature-discovery that nothing will write after it.
var orphanLabels = []string{"masterselector", "node-role.kubernetes.io/worker", "card-side-roce-bandwidth"}

// discoveryLabels lists all that npu-feature-discovery writes. The agent writes them too, except for orphanLabels.
func discoveryLabels() []string {
	shared := slices.DeleteFunc(ascend.PresenceLabels(), func(key string) bool { return key == ascend.LabelNodeDEnable })
	return append(shared, orphanLabels...)
}

// poolSetting is the part of a policy's pool that adoption suggests.
type poolSetting struct {
	Name            string            `json:"name"`
	Chip            node.Chip         `json:"chip,omitempty"`
	NodeSelector    map[string]string `json:"nodeSelector,omitempty"`
	AcceleratorType string            `json:"acceleratorType"`
}

// compareLabels says how to give new nodes the labels that today's nodes have.
func (a *adopter) compareLabels() error {
	orphans := map[string]bool{}
	for _, n := range a.stack.Nodes {
		for key := range n.Labels {
			if slices.Contains(orphanLabels, key) || strings.HasPrefix(key, "node-side-rdma-") {
				orphans[key] = true
			}
		}
	}
	a.plan.Findings.AddList("Today's nodes keep these labels, but nothing will put them on new nodes:", slices.Sorted(maps.Keys(orphans)))

	settings, groups := suggestPools(a.nodes)
	if len(settings) == 0 {
		return nil
	}
	text, err := yaml.Marshal(struct {
		Pools []poolSetting `json:"pools"`
	}{settings})
	note := plan.Note{Items: groups, Snippet: underSpec(string(text)),
		Text: "Jobs select on accelerator-type. Today's nodes keep theirs; these pool settings give new nodes the same:"}
	if slices.ContainsFunc(settings, func(s poolSetting) bool { return s.NodeSelector != nil }) {
		note.Text = strings.TrimSuffix(note.Text, ":") + ". Where a pool selects on the label itself, put a label of your own in its place:"
	}
	a.plan.Findings.Add(note)
	return err
}

// suggestPools covers each accelerator-type that a node has and its pool does
// not give, with the widest selector that tells it from the others.
func suggestPools(nodes []placed) (settings []poolSetting, groups []string) {
	typeOf := func(n placed) string { return n.Labels[ascend.LabelAcceleratorType] }
	members := map[poolType][]placed{}
	var order []poolType
	for _, n := range nodes {
		if kind := typeOf(n); n.NeedsAcceleratorType() && kind != n.pool.AcceleratorType {
			key := poolType{n.pool.Name, kind}
			if members[key] == nil {
				order = append(order, key)
			}
			members[key] = append(members[key], n)
		}
	}
	for _, key := range order {
		chip := members[key][0].Chip
		allHaveType := func(among func(placed) bool) bool {
			return !slices.ContainsFunc(nodes, func(n placed) bool { return among(n) && typeOf(n) != key.kind })
		}
		setting := poolSetting{Name: key.kind, AcceleratorType: key.kind}
		switch {
		case allHaveType(func(n placed) bool { return n.pool.Name == key.pool }):
			setting.Name = key.pool
		case key.pool == node.DefaultPool && chip != "" && allHaveType(func(n placed) bool { return n.Chip == chip }):
			setting.Chip = chip
		default:
			setting.NodeSelector = map[string]string{ascend.LabelAcceleratorType: key.kind}
		}
		if !slices.ContainsFunc(settings, func(s poolSetting) bool { return s.Name == setting.Name }) {
			settings = append(settings, setting)
		}
		groups = append(groups, fmt.Sprintf("%s, now in pool %s: %s", key.kind, key.pool, words.Some(words.Each(members[key]))))
	}
	return settings, groups
}

type poolType struct{ pool, kind string }
