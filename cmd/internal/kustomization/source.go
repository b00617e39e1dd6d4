package kustomization

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/policy"
)

// Source is a policy, and the files that it was written in. For a policy in one
// file it is enough to set Document.
type Source struct {
	*policy.Document
	// overlay is set if the policy was built from a kustomization.
	overlay *overlay
}

// Texts returns the text of each file that a finding can name.
func (s Source) Texts() map[string][]byte {
	if s.overlay != nil {
		return s.overlay.texts
	}
	return map[string][]byte{s.File: s.Text}
}

// Locate takes the findings of a render. For a built policy it moves each to the
// file and line that last set its field, and adds what only those files show.
func (s Source) Locate(findings policy.Findings) policy.Findings {
	if s.overlay == nil {
		return findings
	}
	places := s.overlay.places()
	located := slices.Clone(findings)
	for i, f := range located {
		if f.Object != "" {
			continue // It is about a workload.
		}
		at := places.nearest(f.Field)
		located[i].File, located[i].Line, located[i].Column = at.file, at.line, at.column
	}
	return append(located, s.droppedPools()...)
}

// droppedPools warns of the pools that a merge patch has dropped by not repeating them.
func (s Source) droppedPools() policy.Findings {
	const code = "NoEffect"
	if s.Policy == nil || slices.Contains(s.Policy.Spec.IgnoreWarnings, code) {
		return nil
	}
	isRendered := func(name string) bool {
		return slices.ContainsFunc(s.Policy.Spec.Pools, func(p policy.Pool) bool { return p.Name == name })
	}
	var findings policy.Findings
	for _, replaced := range s.overlay.replacedPools {
		dropped := slices.DeleteFunc(slices.Clone(replaced.names), isRendered)
		if len(dropped) == 0 {
			continue
		}
		findings = append(findings, policy.Finding{
			Severity: policy.Warning, Code: code, Field: "spec.pools",
			File: replaced.by.file, Line: replaced.by.line, Column: replaced.by.column,
			Message: fmt.Sprintf("a merge patch replaces the whole list, so this one drops %s: %s",
				words.Count(len(dropped), "pool"), strings.Join(dropped, ", ")),
			Fix: "Use a JSON patch: `add` at /spec/pools/N/FIELD changes one pool, `add` at /spec/pools/- adds one, and `remove` drops one.",
		})
	}
	return findings
}
