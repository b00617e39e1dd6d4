package readiness

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

func (f facts) readyMessage() string {
	r := f.report
	details := []string{f.resources()}
	if len(r.Warnings) > 0 {
		details = append(details, "warning on "+describe(r.Warnings), f.linkNotice())
	}
	details = append(details, r.NoEvidence, f.layoutNotice())
	bothKnown := r.DriverInstalled != "" && r.DriverDesired != ""
	if bothKnown && !ascend.SameDriverVersion(r.DriverInstalled, r.DriverDesired) {
		details = append(details, fmt.Sprintf("driver %s is installed and %s is desired", r.DriverInstalled, r.DriverDesired))
	}
	return fmt.Sprintf("%d of %d devices are healthy: %s", r.Healthy, max(r.Expected, r.Present), join(details...))
}

func (f facts) resources() string {
	var parts []string
	for _, r := range f.offer.Resources {
		parts = append(parts, fmt.Sprintf("%s has capacity %d, allocatable %d", r.Name, r.Capacity, r.Allocatable))
	}
	return join(parts...)
}

func describe(faults []node.Fault) string {
	var parts []string
	for _, fault := range faults {
		part := "card " + fault.Card
		if fault.Code != "" {
			part += " has fault " + fault.Code
		} else {
			part += " is reported without a code"
		}
		if fault.Level != "" {
			part += " (" + fault.Level + ")"
		}
		parts = append(parts, part)
	}
	return firstFew(parts)
}

// firstFew keeps a message short. The report has the whole list.
func firstFew(items []string) string {
	const limit = 4
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), "; ")
}
