package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// renderEach returns a result for each path, and prints one report of their findings.
// It returns exit.ErrReported if a finding is an error.
func (r *renderer) renderEach(cmd *cobra.Command, paths []string, withNotes bool) ([]fn.Result, error) {
	results := make([]fn.Result, len(paths))
	var all policy.Findings
	// A finding in a base is the same for each overlay of it, and is reported once.
	overlays := map[policy.Finding][]string{}
	texts := map[string][]byte{}
	for i, path := range paths {
		source, err := policyfile.Open(path, cmd.InOrStdin())
		switch {
		case err != nil && len(paths) == 1:
			return nil, err
		case err != nil:
			all = append(all, unreadable(path, err))
			continue
		}
		results[i] = fn.Render(source.Document, nil)
		findings := results[i].Findings
		if withNotes && !findings.HasErrors() {
			findings = append(findings, fn.Notes(source.Document)...)
		}
		for _, f := range r.judge(source, findings) {
			if !slices.Contains(all, f) {
				all = append(all, f)
			}
			if len(paths) > 1 && f.File != source.File {
				overlays[f] = append(overlays[f], source.File)
			}
		}
		maps.Copy(texts, source.Texts())
	}
	for i, f := range all {
		if names := overlays[f]; names != nil {
			all[i].Message += inOverlays(names...)
		}
	}
	return results, r.print(cmd, texts, all)
}

// unreadable keeps one policy that cannot be read from hiding the findings on the others.
func unreadable(path string, err error) policy.Finding {
	return policy.Finding{
		Severity: policy.Error, Code: "NoPolicy", File: path, Message: err.Error(),
		Fix: "Give a policy file, or a directory that holds or builds one.",
	}
}

// inOverlays ends the message of a finding whose file may be the base of several.
func inOverlays(names ...string) string { return " (in " + words.Some(names) + ")" }
