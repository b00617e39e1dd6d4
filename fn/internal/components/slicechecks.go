package components

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// checkSlices checks a static layout against the pool's chip.
func checkSlices(p pool.Pool, found *finding.Collector) {
	layout, at := p.Layout(), sharingOf(p).Child("slices")
	if len(layout.Slices) == 0 {
		return
	}
	checkChipsExist(p, found)
	model, known := modelOfSlices(p, found)
	if !known {
		return
	}
	for id := range sharing.MaxChips {
		names := layout.On(id)
		if err := model.Fit(names); err != nil {
			found.Put(finding.New(finding.SlicesDoNotFit, at, "chip %d of pool %q cannot hold its %d slices: %v", id, p.Name, len(names), err).
				WithFix("One chip holds %s, or a mix within the same limits.", capacityOf(model)))
			return
		}
	}
}

func checkChipsExist(p pool.Pool, found *finding.Collector) {
	if p.Devices == nil {
		return
	}
	for i, s := range p.Layout().Slices {
		if j := slices.IndexFunc(s.Chips, func(id int) bool { return id >= int(*p.Devices) }); j >= 0 {
			found.Put(finding.New(finding.SlicesDoNotFit, sharingOf(p).Child("slices").Index(i).Child("chips").Index(j),
				"the nodes of pool %q have %d chips, so there is no chip %d", p.Name, *p.Devices, s.Chips[j]).
				WithFix("Use the numbers 0 to %d.", *p.Devices-1))
		}
	}
}

// modelOfSlices returns the one model of the pool's chip that has every template.
func modelOfSlices(p pool.Pool, found *finding.Collector) (model sharing.Model, known bool) {
	known, first := true, ""
	for i, s := range p.Layout().Slices {
		at := sharingOf(p).Child("slices").Index(i).Child("template")
		own, exists := sharing.ModelWith(p.Chip, s.Template)
		switch {
		case s.Template == "":
			known = false // The field's own check reports it.
		case !exists:
			known = false
			found.Put(finding.New(finding.SlicesDoNotFit, at, "the %s has no template %q", p.Chip, s.Template).
				WithFix("Use %s.", templatesOf(p.Chip)))
		case first == "":
			model, first = own, s.Template
		case own.Name != model.Name:
			known = false
			found.Put(finding.New(finding.SlicesDoNotFit, at, "%s is for the %s and %s for the %s, and a server has only one model",
				s.Template, own.Name, first, model.Name).WithFix("Use %s.", templatesOf(p.Chip)))
		}
	}
	return model, known
}

func templatesOf(chip ascend.Chip) string {
	models := sharing.ModelsOf(chip)
	if len(models) == 1 {
		return "one of " + strings.Join(models[0].Templates, ", ")
	}
	var lists []string
	for _, model := range models {
		lists = append(lists, fmt.Sprintf("%s on the %s", strings.Join(model.Templates, ", "), model.Name))
	}
	return strings.Join(lists, "; ")
}

func capacityOf(model sharing.Model) string {
	var choices []string
	for _, template := range model.Templates {
		choices = append(choices, fmt.Sprintf("%d x %s", model.Most(template), template))
	}
	return strings.Join(choices, ", ")
}
