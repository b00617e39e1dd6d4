package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initrepo"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// choosePolicy returns the policy to lay out: the user's own, the base that the directory has, or a first one.
func choosePolicy(cmd *cobra.Command, layout *initrepo.Layout, first *firstPolicy) (initrepo.Policy, error) {
	base, grows := initrepo.Base(layout.Dir)
	shaping := firstGiven(first.flags)
	switch {
	case layout.PolicyFile != "" && shaping != "":
		return initrepo.Policy{}, exit.Usagef("--%s is for a new policy, and --policy gives one; set it in that file instead", shaping)
	case layout.PolicyFile != "":
		return readPolicy(cmd, layout.PolicyFile)
	case grows && shaping != "":
		return initrepo.Policy{},
			exit.Usagef("--%s is for a new policy, and %s has one; set it in the new cluster's patch instead", shaping, base)
	case grows:
		return readPolicy(cmd, base)
	}
	text, err := first.text(cmd)
	if err != nil {
		return initrepo.Policy{}, err
	}
	doc := unsaved(text)
	chosen := toLayOut(doc, text, fn.Render(doc, nil))
	if len(chosen.Warnings) > 0 && layout.CI != initrepo.NoCI {
		return chosen, exit.Usagef("nothing was written, because the CI job would fail on the warning above; change the flags, or give --ci none")
	}
	return chosen, nil
}

// readPolicy reads a policy that exists, and prints its findings. Its text becomes UTF-8 with \n, and is otherwise kept.
func readPolicy(cmd *cobra.Command, arg string) (initrepo.Policy, error) {
	source, err := policyfile.Open(arg, cmd.InOrStdin())
	if err != nil {
		return initrepo.Policy{}, err
	}
	result := fn.Render(source.Document, nil)
	if err := new(renderer).report(cmd, source, result.Findings); err != nil {
		return initrepo.Policy{}, err
	}
	return toLayOut(source.Document, string(source.Text), result), nil
}

func toLayOut(doc *policy.Document, text string, result fn.Result) initrepo.Policy {
	p := initrepo.Policy{Name: doc.Policy.Metadata.Name, Text: text, Manifests: filesOf(result)}
	for _, f := range result.Findings {
		if f.Severity == policy.Warning && !slices.Contains(p.Warnings, string(f.Code)) {
			p.Warnings = append(p.Warnings, string(f.Code))
		}
	}
	return p
}
