package workload

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

var exampleKinds = []Kind{Pod, Deployment, VolcanoJob, AscendJob}

// stackWith has one pool, which is tainted and has our runtime.
func stackWith(release string, pool Pool) Stack {
	pool.Name, pool.Selector = "pool", map[string]string{"example.com/pool": "pool"}
	pool.Taints = []corev1.Taint{{Key: "example.com/npu", Effect: corev1.TaintEffectNoSchedule}}
	pool.RuntimeClass, pool.PluginImage = "ascend", "plugin"
	return Stack{Release: version.Must(release), Volcano: true, Trainer: true, DynamicVNPU: pool.Offer == Cores, Pools: []Pool{pool}}
}

func readBack(t *testing.T, text []byte) Workload {
	t.Helper()
	var head metav1.TypeMeta
	if err := yaml.Unmarshal(text, &head); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	manifest := NewManifest(head.APIVersion, head.Kind)
	if err := yaml.Unmarshal(text, manifest); err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return manifest.Workload()
}

func TestNoExampleBreaksARule(t *testing.T) {
	every := []string{"6.0.0", "7.0.RC1", "7.2.RC1", "7.3.0", "26.0.0", "26.1.0"}
	for _, c := range []struct {
		pool     Pool
		releases []string
	}{
		{Pool{Chip: ascend.Chip910, VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip910B, VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip910B, Devices: 16, VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip910B, Devices: 2, AcceleratorType: "card-910b-2", VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip910B, Devices: 8}, every},
		{Pool{Chip: ascend.ChipA3, Devices: 16, AcceleratorType: "module-a3-16", VolcanoPicks: true}, every[1:]},
		{Pool{Chip: ascend.ChipA3, AcceleratorType: "module-a3-16-super-pod", VolcanoPicks: true}, every[3:]},
		{Pool{Chip: ascend.ChipA5, Devices: 8, VolcanoPicks: true}, every[4:]},
		{Pool{Chip: ascend.Chip310, Devices: 4, VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip310P, Devices: 3, VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip310P, Devices: 3, Offer: SharedCards, Shares: 4}, every},
		{Pool{Chip: ascend.Chip310P, Offer: MixedCards}, every},
		{Pool{Chip: ascend.Chip310P, Offer: Cores, VolcanoPicks: true}, every},
		{Pool{Chip: ascend.Chip910B, Devices: 8, Offer: Percentages, VolcanoPicks: true}, every[4:]},
	} {
		for _, release := range c.releases {
			t.Run(fmt.Sprint(c.pool.Chip, c.pool.Devices, c.pool.Offer, release), func(t *testing.T) {
				checkExamples(t, stackWith(release, c.pool))
			})
		}
	}
}

func checkExamples(t *testing.T, stack Stack) {
	pool := stack.Pools[0]
	for _, nodes := range []int{1, 3} {
		counts, err := stack.Counts(pool, nodes)
		if err != nil {
			t.Fatal(err)
		}
		for _, kind := range exampleKinds {
			isPartOfCard := pool.Offer == Cores || pool.Offer == Percentages
			podOnSeveral, partsTogether := kind == Pod && nodes > 1, kind.HasOwnGroup() && isPartOfCard && nodes > 1
			gangWithoutVolcano := kind.HasOwnGroup() && !pool.VolcanoPicks
			cannotBe := podOnSeveral || partsTogether || gangWithoutVolcano
			for _, cards := range []int{counts[0], counts[len(counts)-1]} {
				text, err := stack.Write(Example{Kind: kind, Name: "job", Pool: pool, Nodes: nodes, Cards: cards, Preloads: true})
				if (err != nil) != cannotBe {
					t.Fatalf("a %s of %d × %d: the error is %v", kind, nodes, cards, err)
				}
				if cannotBe {
					continue
				}
				w := readBack(t, text)
				if _, pods := w.Pods(); pods != nodes || w.Roles[0].Count() != cards {
					t.Errorf("asked for %d × %d, got:\n%s", nodes, cards, text)
				}
				if problems := Check(w, stack); len(problems) > 0 {
					t.Fatalf("%+v\n%s", problems, text)
				}
			}
		}
	}
}

func TestAForbiddenCountIsRefusedWithThoseAllowed(t *testing.T) {
	for want, c := range map[string]struct {
		pool         Pool
		nodes, cards int
	}{
		"allows 1, 2, 4 or 8":                   {Pool{Chip: ascend.Chip910}, 1, 3},
		"allows 1 to 8, 10, 12, 14 or 16":       {Pool{Chip: ascend.Chip910B, Devices: 16}, 1, 9},
		"allows 1, 2 or 3":                      {Pool{Chip: ascend.Chip310P, Devices: 3}, 1, 4},
		"allows 2, 4, 6, 8, 10, 12, 14 or 16":   {Pool{Chip: ascend.ChipA3, AcceleratorType: "module-a3-16"}, 2, 1},
		"in a job of several pods allows 16":    {Pool{Chip: ascend.ChipA3, AcceleratorType: "module-a3-16-super-pod"}, 2, 8},
		"of huawei.com/npu-core: pool \"pool\"": {Pool{Chip: ascend.Chip310P, Offer: Cores}, 1, 3},
	} {
		c.pool.VolcanoPicks = true
		stack := stackWith("7.3.0", c.pool)
		_, err := stack.Write(Example{Kind: Deployment, Name: "job", Pool: stack.Pools[0], Nodes: c.nodes, Cards: c.cards})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestTextInAnExampleStaysText(t *testing.T) {
	words := []string{"on", "1.10", "null", "a: b # c", "line\nkind: Other", "*alias", ""}
	stack := stackWith("7.3.0", Pool{Chip: ascend.Chip910B, VolcanoPicks: true})
	text, err := stack.Write(Example{Kind: Pod, Name: "no", Pool: stack.Pools[0], Nodes: 1, Image: words[4], Command: words})
	if err != nil {
		t.Fatal(err)
	}
	w := readBack(t, text)
	container := w.Roles[0].Template.Spec.Containers[0]
	if w.Name != "no" || container.Image != words[4] || !slices.Equal(container.Command, words) {
		t.Errorf("got:\n%s", text)
	}
}
