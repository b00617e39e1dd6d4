package survey

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/npusmi"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// This file holds npu-smi's answers against the reader that the sharing step has for them.

// smiCheck makes a check that asks npu-smi about the chips that it can find.
func smiCheck(ask func(context.Context, npusmi.Tool, []npusmi.Chip) Finding) check {
	return func(m *machine) Finding {
		chips, err := m.findChips()
		if err != nil || len(chips) == 0 {
			return notSettled("npu-smi finds no chip")
		}
		return ask(m.ctx, m.smi, chips)
	}
}

func (m *machine) findChips() (chips []npusmi.Chip, err error) {
	npus, _ := pci.Scan(m.Root) // The check of the ids reports a bus that cannot be read.
	for _, number := range npusmi.Numbers(m.Host) {
		chip, err := m.smi.Find(m.ctx, npus.Chip(), number)
		if err != nil {
			return nil, err
		}
		chips = append(chips, chip)
	}
	return chips, nil
}

// judgeError judges a question that got no usable answer. Only an answer of an unknown form refutes.
func judgeError(topic string, err error) Finding {
	refusal, answered := errors.AsType[npusmi.Refusal](err)
	switch {
	case !answered:
		return notSettled("npu-smi gave no answer on " + topic)
	case strings.Contains(refusal.Output, "does not support"), strings.Contains(refusal.Output, "cannot be executed"):
		return notSettled("npu-smi has no " + topic + " here")
	}
	return refuted("the answer on " + topic + " has a form that is not known")
}

func smiChips(m *machine) Finding {
	chips, err := m.findChips()
	if err != nil {
		return judgeError("phyid-remap", err)
	}
	var findings []Finding
	for _, chip := range chips {
		findings = append(findings, confirmed(fmt.Sprintf("davinci%d is %d/%d", chip.Number, chip.Card, chip.Index)))
	}
	return overall(findings, "there is no chip's device")
}

func smiSlices(ctx context.Context, smi npusmi.Tool, chips []npusmi.Chip) Finding {
	var findings []Finding
	for _, chip := range chips {
		listed, err := smi.Slices(ctx, chip)
		if err != nil {
			findings = append(findings, judgeError("info-vnpu", err))
		}
		for _, slice := range listed {
			seen := fmt.Sprintf("slice %d on chip %d", slice.ID, chip.Number)
			if offset := slice.ID - chip.FirstSliceID(); offset < 0 || offset >= sharing.MaxSlices {
				findings = append(findings, refuted(seen))
			} else {
				findings = append(findings, confirmed(seen))
			}
		}
	}
	return overall(findings, "no chip is cut")
}

func smiTemplates(ctx context.Context, smi npusmi.Tool, chips []npusmi.Chip) Finding {
	names, err := smi.Templates(ctx, chips[0])
	if err != nil {
		return judgeError("template-info", err)
	}
	return confirmed(list(names))
}

func smiSwitches(ctx context.Context, smi npusmi.Tool, chips []npusmi.Chip) Finding {
	var findings []Finding
	for _, s := range []npusmi.Switch{npusmi.SlicesForVMs, npusmi.RestoreSlices, npusmi.RestoreSharing, npusmi.DeviceShare(chips[0])} {
		if on, err := smi.IsOn(ctx, s); err != nil {
			findings = append(findings, judgeError(s.Name, err))
		} else {
			findings = append(findings, confirmed(s.Name+" is "+s.Word(on)))
		}
	}
	return overall(findings, "")
}

// smiFromPod asks a question that npu-smi refuses in a container.
func smiFromPod(m *machine) Finding {
	if m.Root == "/" {
		return notSettled("the survey does not run in a pod")
	}
	_, err := m.smi.IsOn(m.ctx, npusmi.RestoreSlices)
	refusal, _ := errors.AsType[npusmi.Refusal](err)
	switch {
	case err == nil:
		return confirmed("npu-smi answers on " + npusmi.RestoreSlices.Name)
	case strings.Contains(refusal.Output, "executed on a container"), strings.Contains(refusal.Output, "executed on a common container"):
		return refuted("npu-smi finds itself in a container")
	}
	return notSettled("npu-smi does not answer on " + npusmi.RestoreSlices.Name)
}
