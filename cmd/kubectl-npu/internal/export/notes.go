package export

import (
	"maps"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/internal/ourimage"
)

func (e *exporter) note(text string) { e.notes.Add(plan.Note{Text: text}) }

// withReason adds to a text why the edit of a subject was refused, if it was. That refusal then needs no note of its own.
func (e *exporter) withReason(text, subject string) string {
	if reason := e.refused[subject]; reason != "" {
		e.explained = append(e.explained, subject)
		return text + ": " + reason
	}
	return text
}

// noteDifferences lists what adopt will find.
func (e *exporter) noteDifferences() {
	var lost []string
	for _, d := range slices.Concat(settings.With(settings.Downgrade, e.now.differences), settings.With(settings.Lost, e.now.differences)) {
		lost = append(lost, e.withReason(d.String(), subjectOf(d)))
	}
	e.notes.AddList("The policy cannot express these settings, and adopt blocks until you accept their loss:", lost)
	e.notes.AddList("The rendered stack does these in its own way:", settings.Describe(settings.With(settings.Replaced, e.now.differences)))
	for _, w := range settings.Unpaired(e.live, e.now.pairs) {
		e.leaveOut(w, "it runs on no NPU node, so no pool has its settings")
	}
	images, text := settings.NewImages(e.live, e.now.workloads), "Nothing runs these images today, and the nodes must be able to pull them"
	if ourimage.Agent == "" {
		text += ". Name our own image in agent.imageSpec"
	}
	e.notes.AddList(text+":", images)
}

// noteRefusals lists the refused edits that no difference has shown. A refused setting that shows none was written another way.
func (e *exporter) noteRefusals() {
	var items []string
	for _, subject := range slices.Sorted(maps.Keys(e.refused)) {
		if subject != "" && !slices.Contains(e.explained, subject) && !strings.HasPrefix(subject, settingSubject) {
			items = append(items, subject+": "+e.refused[subject])
		}
	}
	e.notes.AddList("The policy cannot express these:", items)
}
