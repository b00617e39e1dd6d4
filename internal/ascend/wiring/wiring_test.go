package wiring

import (
	"slices"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

func upTo(last int) []int {
	var ids []int
	for id := 1; id <= last; id++ {
		ids = append(ids, id)
	}
	return ids
}

func byPolicy(t *testing.T, policy string) Scheme {
	t.Helper()
	scheme, found := OfPolicy(version.Must("26.1.0"), policy)
	if !found {
		t.Fatalf("26.1.0 has no %s", policy)
	}
	return scheme
}

func TestEachSchemeAllowsTheCountsThatTheSchedulerDoes(t *testing.T) {
	even := []int{2, 4, 6, 8, 10, 12, 14, 16}
	for policy, want := range map[string]struct{ onePod, twoPods []int }{
		"chip4-node4":     {[]int{1, 2, 4}, []int{1, 2, 4}},
		"chip8-node8":     {upTo(8), upTo(8)},
		"chip8-node16":    {append(upTo(8), 10, 12, 14, 16), append(upTo(8), 10, 12, 14, 16)},
		"chip2-node16":    {append([]int{1}, even...), even},
		"chip2-node16-sp": {append([]int{1}, even...), []int{16}},
		"chip2-node8-sp":  {[]int{1, 2, 4, 6, 8}, []int{8}},
		"chip8-node8-sp":  {upTo(8), []int{8}},
		"chip4-node16":    {upTo(16), upTo(16)},
	} {
		scheme := byPolicy(t, policy)
		if one, two := scheme.Counts(1), scheme.Counts(2); !slices.Equal(one, want.onePod) || !slices.Equal(two, want.twoPods) {
			t.Errorf("%s allows %v in one pod and %v in two, want %v", policy, one, two, want)
		}
	}
}

func TestAPolicyBeatsABlockWhichBeatsTheSelector(t *testing.T) {
	policy := map[string]string{ascend.SchedulePolicyAnnotation: "chip8-node16", ascend.SuperPodBlockAnnotation: "16"}
	block := map[string]string{ascend.SuperPodBlockAnnotation: "16"}
	unknown := map[string]string{ascend.SchedulePolicyAnnotation: "chip9"}
	for _, c := range []struct {
		release         string
		annotations     map[string]string
		acceleratorType string
		// want is empty where the scheduler has no rule.
		want string
	}{
		{"7.3.0", policy, "module-910b-8", "module-910b-16"},
		{"7.2.RC1", policy, "module-910b-8", "module-a3-16-super-pod"},
		{"7.3.0", block, "module-910b-8", "module-a3-16-super-pod"},
		{"7.3.0", unknown, "module-910b-8", "module-910b-8"},
		{"7.3.0", nil, "", "module"},
		{"7.3.0", nil, "card-of-any-name", "card"},
		{"7.3.0", nil, "module-910b-4", ""},
		{"6.0.0", nil, "module-a3-16", ""},
		{"7.2.RC1", nil, "module-a3-16-super-pod", ""},
	} {
		job := Job{Resource: ascend.Chip910B.Resource(), Annotations: c.annotations, Selector: map[string]string{}}
		if c.acceleratorType != "" {
			job.Selector[ascend.LabelAcceleratorType] = c.acceleratorType
		}
		if got, _, _ := Choose(version.Must(c.release), job); got.Name != c.want {
			t.Errorf("%+v gets %q", c, got.Name)
		}
	}
}

func TestScatteredChipsDoNotSuitAPod(t *testing.T) {
	firstGeneration, _ := OfType(version.Must("7.3.0"), "module")
	for name, c := range map[string]struct {
		scheme      Scheme
		count, pods int
		free, want  []int
	}{
		"two from each ring of four": {firstGeneration, 4, 1, []int{2, 3, 4, 5}, nil},
		"the fuller ring of four":    {firstGeneration, 2, 1, []int{0, 1, 2, 6, 7}, []int{6, 7}},
		"any of eight":               {byPolicy(t, "chip8-node8"), 3, 1, []int{7, 0, 4}, []int{0, 4, 7}},
		"a larger node":              {byPolicy(t, "chip8-node8"), 1, 1, upTo(9), nil},
		"across rings of eight":      {byPolicy(t, "chip8-node16"), 4, 1, []int{6, 7, 8, 9}, nil},
		"unlike places, one pod":     {byPolicy(t, "chip8-node16"), 10, 1, []int{0, 1, 2, 3, 4, 11, 12, 13, 14, 15}, nil},
		"unlike places, two pods":    {byPolicy(t, "chip8-node16"), 10, 2, upTo(12)[2:], upTo(12)[2:]},
		"halves of two pairs":        {byPolicy(t, "chip2-node16"), 2, 1, []int{1, 2}, nil},
		"a whole pair":               {byPolicy(t, "chip2-node16"), 2, 1, []int{1, 2, 3}, []int{2, 3}},
		"parts of two meshes":        {byPolicy(t, "chip4-node8"), 4, 1, []int{1, 2, 3, 4}, nil},
	} {
		if got := c.scheme.Take(c.count, c.pods, c.free); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
