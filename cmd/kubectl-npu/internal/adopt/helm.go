package adopt

import (
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// addHelmAdvice says what to do with the releases that installed the old stack and the operator.
func (a *adopter) addHelmAdvice() {
	var holding []running.HelmRelease
	for _, object := range a.Rendered.Objects {
		live := a.live[kinds.IDOf(object)]
		if live == nil {
			continue
		}
		if release, installed := running.HelmReleaseOf(live); installed && !slices.Contains(holding, release) {
			holding = append(holding, release)
			a.afterwards(a.adviceOn(release))
		}
	}
	if a.operator == nil {
		return
	}
	release, installed := running.HelmReleaseOf(a.operator)
	if installed && !slices.Contains(holding, release) && len(a.leftIn(release)) == 0 {
		a.afterwards(plan.Note{Text: "The operator, npu-feature-discovery and the NFD that came with them can go now, and not earlier:",
			Snippet: fmt.Sprintf("helm uninstall -n %s %s", shellWord(release.Namespace), shellWord(release.Name))})
	} else {
		a.afterwards(plan.Note{Text: "The operator and npu-feature-discovery can be deleted, and after them NFD if nothing else needs it."})
	}
}

func (a *adopter) adviceOn(release running.HelmRelease) plan.Note {
	namespace, name := shellWord(release.Namespace), shellWord(release.Name)
	if left := a.leftIn(release); len(left) > 0 {
		return plan.Note{
			Text: fmt.Sprintf("Never upgrade or uninstall the Helm release %s: that would undo the adoption. Keep its record for now, "+
				"as nothing else describes these. Put their manifests, and their roles', in Git:", release.Name),
			Items: words.Each(left), Snippet: fmt.Sprintf("helm get manifest -n %s %s", namespace, name),
		}
	}
	return plan.Note{
		Text:    fmt.Sprintf("Never uninstall the Helm release %s: that would delete adopted objects. Make Helm forget it:", release.Name),
		Snippet: fmt.Sprintf("kubectl -n %s delete secret -l owner=helm,name=%s", namespace, name),
	}
}

// leftIn returns the workloads of a release that adoption does not take over.
func (a *adopter) leftIn(release running.HelmRelease) []stack.Workload {
	return slices.DeleteFunc(slices.Concat(a.kept, a.stack.Unknown), func(w stack.Workload) bool { return !release.Holds(w) })
}

// shellWord quotes an annotation's value for a command that the user will paste.
func shellWord(text string) string {
	quoted, _ := syntax.Quote(words.Line(text), syntax.LangBash) // Only a NUL cannot be quoted, and Line spells that out.
	return quoted
}
