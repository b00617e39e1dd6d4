package labels

import (
	"encoding/json"
	"maps"
	"os"
	"sigs.k8s.io/yaml"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

type set = map[string]string

// server is an Atlas 800I A2 with labels of others and of the agent.
func server(foreign, owned set) Facts {
	n := &corev1.Node{}
	n.Labels = set{corev1.LabelArchStable: "amd64"}
	n.Status.NodeInfo.ContainerRuntimeVersion = "iSulad://2.1.5"
	maps.Copy(n.Labels, owned)
	maps.Copy(n.Labels, foreign)
	return Facts{Node: n, Owned: owned, Chip: node.Chip910B, Seen: node.Seen{Functions: 8, AcceleratorType: "module-910b-8", Inference: true}}
}

func TestTheLabelsDependOnTheMindClusterRelease(t *testing.T) {
	want := set{
		"openfuyao.com/npu.present": "", "openfuyao.com/container.runtime": "isulad",
		"workerselector": "dls-worker-node", "accelerator-type": "module-910b-8", "host-arch": "huawei-x86",
	}
	pool := node.Pool{Managed: []node.Component{node.NodeD}}
	if got, _ := Plan(pool, server(nil, nil)); !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
	pool.LegacyLabels, pool.AcceleratorType = true, "mine"
	maps.Copy(want, set{
		"accelerator": "huawei-Ascend910", "nodeDEnable": "on", "server-usage": "infer", "accelerator-type": "mine",
	})
	if got, _ := Plan(pool, server(nil, nil)); !cmp.Equal(got, want) {
		t.Error(cmp.Diff(want, got))
	}
}

// Volcano's NPU plugin takes what follows the dash for the name of the node's resource.
func TestA310BGetsAnAcceleratorLabelThatNamesItsResourceInEveryRelease(t *testing.T) {
	f := server(nil, nil)
	f.Chip = node.Chip310B
	for _, legacy := range []bool{true, false} {
		got, _ := Plan(node.Pool{LegacyLabels: legacy}, f)
		if _, kind, _ := strings.Cut(got["accelerator"], "-"); "huawei.com/"+kind != node.Chip310B.Resource() {
			t.Errorf("legacy labels %t: accelerator is %q", legacy, got["accelerator"])
		}
	}
}

func TestALabelThatSomeoneElseSetOrChangedIsNotTouched(t *testing.T) {
	f := server(set{"accelerator-type": "theirs", "workerselector": "dls-worker-node", "nodeDEnable": "off"}, set{"nodeDEnable": "on"})
	got, remove := Plan(node.Pool{LegacyLabels: true}, f)
	for _, key := range []string{"accelerator-type", "workerselector", "nodeDEnable"} {
		if _, written := got[key]; written || slices.Contains(remove, key) {
			t.Errorf("%s is touched: set %v, remove %v", key, got, remove)
		}
	}
}

func TestItsOwnLabelsGoWhenNoLongerTrueButNotOnAnUpgrade(t *testing.T) {
	f := server(nil, set{"nodeDEnable": "on", "host-arch": "huawei-x86", "accelerator-type": "from-the-old-pool", "masterselector": "x"})
	f.Seen.AcceleratorType = ""
	if _, remove := Plan(node.Pool{LegacyLabels: true}, f); !slices.Equal(remove, []string{"accelerator-type", "nodeDEnable"}) {
		t.Errorf("an old release removes %v", remove)
	}
	if _, remove := Plan(node.Pool{}, f); !slices.Equal(remove, []string{"accelerator-type"}) {
		t.Errorf("a new release removes %v", remove)
	}
	f.Chip, f.Seen = "", node.Seen{}
	if _, remove := Plan(node.Pool{LegacyLabels: true}, f); len(remove) > 0 {
		t.Errorf("with the hardware unknown it removes %v", remove)
	}
}

func TestThePoolIsChosen(t *testing.T) {
	selecting := func(name, key, value string) node.Pool {
		return node.Pool{Name: name, Requirements: []corev1.NodeSelectorRequirement{{Key: key, Operator: "In", Values: []string{value}}}}
	}
	byHardware := []node.Pool{{Name: "default"}, selecting("eight", "accelerator-type", "module-910b-8")}
	two := []node.Pool{selecting("a", "a", "1"), selecting("b", "b", "1"), {Name: "default"}}
	off := append(slices.Clone(two[:2]), node.Pool{Name: "default", Settings: node.PoolSettings{Disabled: true}})
	both := set{"a": "1", "b": "1"}
	for name, c := range map[string]struct {
		pools    []node.Pool
		facts    Facts
		label    string
		conflict int
	}{
		"by a label not yet written":          {byHardware, server(nil, nil), "eight", 0},
		"not by a label that the pool caused": {byHardware, server(nil, set{"accelerator-type": "mine"}), "eight", 0},
		"by someone else's value":             {byHardware, server(set{"accelerator-type": "theirs"}, nil), "default", 0},
		"never one that is switched off":      {off, server(nil, set{node.LabelPool: "default"}), "", 0},
		"in a conflict, not one that is off":  {off, server(both, set{node.LabelPool: "default"}), "", 2},
		"in a conflict, the one it had":       {two, server(both, set{node.LabelPool: "b"}), "b", 2},
		"in a conflict, none if it had none":  {two, server(both, nil), "", 2},
		"in a conflict, not one that is gone": {two, server(both, set{node.LabelPool: "c"}), "", 2},
	} {
		if got := Choose(node.Config{NodeLabels: true, Pools: c.pools}, c.facts); got.Label != c.label || len(got.Conflict) != c.conflict {
			t.Errorf("%s: got %q with conflict %v", name, got.Label, got.Conflict)
		}
	}
}

func TestTheAdmissionPolicyListsExactlyThePresenceLabels(t *testing.T) {
	data, err := os.ReadFile("../../../../bases/agent-admission/policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var policy admissionv1.ValidatingAdmissionPolicy
	if err := yaml.Unmarshal(data, &policy); err != nil {
		t.Fatal(err)
	}
	var allowed []string
	for _, variable := range policy.Spec.Variables {
		if variable.Name != "presenceLabels" {
			continue
		}
		if err := json.Unmarshal([]byte(variable.Expression), &allowed); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(ascend.PresenceLabels(), allowed, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Error(diff)
	}
}
