package export

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

var mixtures = flag.Uint64("mixtures", 4, "How many mixtures of policies to export")

// mixture lays some of the renderer's test policies over each other. Half of them go into a pool.
func mixture(t *testing.T, files []string, seed uint64) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	mixed := []byte("{}")
	for range 4 {
		text, err := os.ReadFile(files[random.IntN(len(files))])
		if err == nil {
			text, err = yaml.YAMLToJSON(text)
		}
		if err == nil {
			mixed, err = jsonpatch.MergePatch(mixed, text)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	whole := policy.Decode("", mixed).Policy
	text, _ := os.ReadFile(files[random.IntN(len(files))])
	var other policy.NPUClusterPolicy
	if random.IntN(2) == 0 && yaml.Unmarshal(text, &other) == nil {
		pool := policy.Pool{Name: "mixed", NodeSelector: map[string]string{"mixed": "true"}, Host: other.Spec.Host}
		pool.NodeSections = other.Spec.NodeSections
		whole.Spec.Pools = append(whole.Spec.Pools, pool)
	}
	mixed, err := policy.Encode(whole)
	if err != nil {
		t.Fatal(err)
	}
	return mixed
}

// synced is a cluster that holds exactly what was rendered. The tests of the command add the API server's defaults.
func synced(t *testing.T, result fn.Result) *Cluster {
	live := &stack.Stack{}
	cluster := &Cluster{Stack: &running.Stack{Stack: live}, KubernetesVersion: "1.34", Objects: map[kinds.ID]*kube.Object{}}
	for _, rendered := range result.Objects {
		rendered.YAML = withoutSchema(rendered)
		object, err := stack.DecodeRendered(rendered)
		if err != nil {
			t.Fatal(err)
		}
		workloads, err := stack.DecodeWorkloads(object)
		if err != nil {
			t.Fatal(err)
		}
		cluster.Objects[kinds.IDOf(object)], live.Workloads = object, append(live.Workloads, workloads...)
		if rendered.Component == node.Agent {
			live.Config = &result.Agent
		}
	}
	return cluster
}

func stream(result fn.Result) []string {
	var text bytes.Buffer
	_ = result.WriteStream(&text) // A buffer takes everything.
	return strings.Split(text.String(), "\n")
}

func TestMixturesOfPoliciesAreExportedToTheSameObjects(t *testing.T) {
	files, _ := filepath.Glob(testtool.Root(t, "testdata/render/*/policy.yaml"))
	for seed := range *mixtures {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			original := mixture(t, files, seed)
			// Some policies contradict each other.
			for next := seed; fn.Render(policy.Decode("", original), nil).Findings.HasErrors(); original = mixture(t, files, next) {
				next += 1 << 32
			}
			want := fn.Render(policy.Decode("", original), nil)
			result, err := Policy(synced(t, want))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(stream(want), stream(fn.Render(policy.Decode("", result.YAML), nil))); diff != "" {
				t.Errorf("from\n%s\ncomes\n%s%s\nwhich differs:\n%s", original, result.Comments(), result.YAML, diff)
			}
		})
	}
}

func TestWhatAnEarlierPolicyLeftBehindIsListedAndNotExported(t *testing.T) {
	const head = "{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, spec: {driver: {version: 25.5.0}, "
	cluster := synced(t, fn.Render(policy.Decode("", []byte(head+"pools: [{name: gone, chip: 310P}]}}")), nil))
	now := synced(t, fn.Render(policy.Decode("", []byte(head+"nodeD: {managed: false}}}")), nil))
	cluster.Config = now.Config
	for id, object := range now.Objects {
		cluster.Objects[id] = object
	}
	text, spec := exported(t, cluster)
	if len(spec.Pools)+len(spec.Patches) > 0 || spec.NodeD.IsManaged() {
		t.Errorf("want the policy that the agent knows: %s", text)
	}
	for _, want := range []string{"DaemonSet kube-system/ascend-device-plugin-gone", "DaemonSet mindx-dl/noded #"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in: %s", want, text)
		}
	}
}
