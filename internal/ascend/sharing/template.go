package sharing

import (
	"fmt"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
)

// Template is a size of hardware slice, as npu-smi names it.
type Template struct {
	Name string
	// Cores and CPUs count its AI cores and AI CPUs. CPUs is 0 where the name does not say and no limit is known.
	Cores, CPUs int
	media       media
	// suffix follows the chip's resource name in the slice's.
	suffix string
}

// media is a slice's part of the chip's video and image engines.
type media int

const (
	someMedia media = iota
	allMedia
	noMedia
)

var templates = []Template{
	{"vir01", 1, 1, someMedia, "1c"},
	{"vir02_1c", 2, 1, someMedia, "2c.1cpu"},
	{"vir02", 2, 2, someMedia, "2c"},
	{"vir04_3c", 4, 3, someMedia, "4c.3cpu"},
	{"vir04", 4, 4, someMedia, "4c"},
	{"vir04_3c_ndvpp", 4, 3, noMedia, "4c.3cpu.ndvpp"},
	{"vir04_4c_dvpp", 4, 4, allMedia, "4c.4cpu.dvpp"},
	{"vir08", 8, 0, someMedia, "8c"},
	{"vir16", 16, 0, someMedia, "16c"},
	{"vir03_1c_8g", 3, 1, someMedia, "3c.1cpu.8g"},
	{"vir06_1c_16g", 6, 1, someMedia, "6c.1cpu.16g"},
	{"vir12_3c_32g", 12, 3, someMedia, "12c.3cpu.32g"},
	{"vir05_1c_16g", 5, 1, someMedia, "5c.1cpu.16g"},
	{"vir10_3c_32g", 10, 3, someMedia, "10c.3cpu.32g"},
	{"vir05_1c_8g", 5, 1, someMedia, "5c.1cpu.8g"},
	{"vir10_3c_16g", 10, 3, someMedia, "10c.3cpu.16g"},
	{"vir10_3c_16g_nm", 10, 3, noMedia, "10c.3cpu.16g.ndvpp"},
	{"vir10_4c_16g_m", 10, 4, allMedia, "10c.4cpu.16g.dvpp"},
}

// FindTemplate finds a template by its name.
func FindTemplate(name string) (Template, bool) {
	i := slices.IndexFunc(templates, func(t Template) bool { return t.Name == name })
	if i < 0 {
		return Template{}, false
	}
	return templates[i], true
}

// Resource is the name under which the device plugin offers such a slice of a chip.
func (t Template) Resource(chip ascend.Chip) string { return chip.Resource() + "-" + t.suffix }

// Model is the chips of one family that have the same templates. A policy names only the family.
type Model struct {
	Name string
	Chip ascend.Chip
	// Cores and CPUs bound the slices of one chip. CPUs is 0 where no source gives a bound.
	Cores, CPUs int
	Templates   []string
}

var models = []Model{
	{"310P", ascend.Chip310P, 8, 7, []string{"vir01", "vir02_1c", "vir02", "vir04_3c", "vir04", "vir04_3c_ndvpp", "vir04_4c_dvpp"}},
	{"910", ascend.Chip910, 32, 0, []string{"vir02", "vir04", "vir08", "vir16"}},
	{"910B1 and 910B2", ascend.Chip910B, 25, 0, []string{"vir03_1c_8g", "vir06_1c_16g", "vir12_3c_32g"}},
	{"910B3", ascend.Chip910B, 20, 0, []string{"vir05_1c_16g", "vir10_3c_32g"}},
	{"910B4", ascend.Chip910B, 20, 0, []string{"vir05_1c_8g", "vir10_3c_16g", "vir10_3c_16g_nm", "vir10_4c_16g_m"}},
	{"A3 with 24 cores", ascend.ChipA3, 24, 0, []string{"vir06_1c_16g", "vir12_3c_32g"}},
	{"A3 with 20 cores", ascend.ChipA3, 20, 0, []string{"vir05_1c_16g", "vir10_3c_32g"}},
}

// ModelsOf lists the models of a family that can be cut.
func ModelsOf(chip ascend.Chip) []Model {
	return slices.DeleteFunc(slices.Clone(models), func(m Model) bool { return m.Chip != chip })
}

// ModelWith finds the model of a family that has a template. No two models of one family share any.
func ModelWith(chip ascend.Chip, template string) (Model, bool) {
	i := slices.IndexFunc(models, func(m Model) bool { return m.Chip == chip && slices.Contains(m.Templates, template) })
	if i < 0 {
		return Model{}, false
	}
	return models[i], true
}

// Fit says why one chip of the model cannot hold these slices, which are among its templates.
func (m Model) Fit(names []string) error {
	var cores, cpus, withMedia int
	var takesAllMedia string
	for _, name := range names {
		t, _ := FindTemplate(name)
		cores, cpus = cores+t.Cores, cpus+t.CPUs
		if t.media != noMedia {
			withMedia++
		}
		if t.media == allMedia {
			takesAllMedia = name
		}
	}
	switch {
	case cores > m.Cores:
		return fmt.Errorf("they need %d AI cores, and the chip has at most %d", cores, m.Cores)
	case m.CPUs > 0 && cpus > m.CPUs:
		return fmt.Errorf("they need %d AI CPUs, and the chip has %d", cpus, m.CPUs)
	case takesAllMedia != "" && withMedia > 1:
		return fmt.Errorf("%s takes all the media engines, so only a template without any fits beside it", takesAllMedia)
	}
	return nil
}

// Most returns how many slices of one template a chip of the model holds.
func (m Model) Most(template string) int {
	count := 0
	for count < MaxSlices && m.Fit(slices.Repeat([]string{template}, count+1)) == nil {
		count++
	}
	return count
}
