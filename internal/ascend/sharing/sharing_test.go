package sharing

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
)

func parse(t *testing.T, text string) Layout {
	t.Helper()
	layout, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

func TestLayoutsThatCutTheSameHaveOneText(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "none",
		"shared=04":                           "shared=4",
		"static=1xvir02+1xvir02":              "static=2xvir02",
		"static=2xvir02@1+1xvir01+2xvir02@0":  "static=1xvir01+2xvir02@0,1",
		"static=1xvir01@3,2+1xvir01@2":        "static=1xvir01@3+2xvir01@2",
		"static=1xvir04@" + joinIDs(all, ","): "static=1xvir04",
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("%q is written %q, want %q", text, got, want)
		}
	}
}

var all = rand.New(rand.NewPCG(1, 1)).Perm(MaxChips)

func TestALayoutsTextGivesEachChipTheSameSlices(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		layout := Layout{Mode: Static}
		for range 1 + r.IntN(4) {
			layout.Slices = append(layout.Slices, Slices{templates[r.IntN(3)].Name, 1 + r.IntN(3), r.Perm(MaxChips)[:r.IntN(5)]})
		}
		read := parse(t, layout.String())
		for id := range MaxChips {
			if !slices.Equal(read.On(id), layout.On(id)) {
				t.Fatalf("%+v is written %s, which gives chip %d %v", layout, layout, id, read.On(id))
			}
		}
		if slices.Reverse(layout.Slices); layout.String() != read.String() {
			t.Fatalf("%s is %s in another order", read, layout)
		}
	}
}

func TestTextThatIsNoLayoutIsRefused(t *testing.T) {
	for _, text := range []string{
		"whole", "soft=1", "shared", "shared=1", "shared=101", "static", "static=vir01", "static=0xvir01", "static=1xvir01;reboot",
		"static=1xvir01@", "static=1xvir01@16", "static=1xvir01+", "dynamic\n", "static=" + strings.Repeat("1xvir01+", 600) + "1xvir01",
	} {
		if layout, err := Parse(text); err == nil {
			t.Errorf("%.40q is read as %s", text, layout)
		}
	}
}

// The figures are those of the vendor's guide.
func TestANodeOffersWhatItsLayoutGives(t *testing.T) {
	for _, c := range []struct {
		layout string
		chip   ascend.Chip
		want   map[string]int
	}{
		{"none", ascend.Chip910B, map[string]int{"huawei.com/Ascend910": 8}},
		{"static=2xvir04_3c@0,1", ascend.Chip310P, map[string]int{"huawei.com/Ascend310P": 6, "huawei.com/Ascend310P-4c.3cpu": 4}},
		{"static=2xvir10_3c_32g", ascend.Chip910B, map[string]int{"huawei.com/Ascend910-10c.3cpu.32g": 16}},
		{"dynamic", ascend.Chip310P, map[string]int{"huawei.com/npu-core": 64}},
		{"dynamic", ascend.Chip910B, map[string]int{"huawei.com/npu-core": 0}},
		{"shared=4", ascend.Chip310B, map[string]int{"huawei.com/Ascend310": 32}},
		{"soft", ascend.Chip910B, map[string]int{"huawei.com/Ascend910": 800}},
	} {
		if got := parse(t, c.layout).Capacity(c.chip, 8); !maps.Equal(got, c.want) {
			t.Errorf("eight %s under %s offer %v, want %v", c.chip, c.layout, got, c.want)
		}
	}
}

func TestEveryTemplateFitsItsChipAndHasASlicesName(t *testing.T) {
	for _, model := range models {
		for _, name := range model.Templates {
			template, known := FindTemplate(name)
			if !known || model.Most(name) == 0 || ascend.SliceOf(template.Resource(model.Chip)) != model.Chip.Resource() {
				t.Errorf("%s on the %s: known %t, fits %d times, as %s", name, model.Name, known, model.Most(name), template.Resource(model.Chip))
			}
			if own, _ := ModelWith(model.Chip, name); own.Name != model.Name {
				t.Errorf("%s belongs to both the %s and the %s", name, own.Name, model.Name)
			}
		}
	}
}
