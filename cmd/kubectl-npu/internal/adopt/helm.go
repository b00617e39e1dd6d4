package adopt

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"mvdan.cc/sh/v3/syntax"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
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
			a.plan.Afterwards.Add(a.adviceOn(release))
		}
	}
	if a.operator == nil {
		return
	}
	release, installed := running.HelmReleaseOf(a.operator)
	if installed && !slices.Contains(holding, release) && len(a.leftIn(release)) == 0 {
		a.plan.Afterwards.Add(plan.Note{Text: "The operator, npu-feature-discovery and the NFD that came with them can go now, and not earlier:",
			Snippet: fmt.Sprintf("helm uninstall -n %s %s", shellWord(release.Namespace), shellWord(release.Name))})
	} else {
		const text = "The operator and npu-feature-discovery can be deleted, and after them NFD if nothing else needs it."
		a.plan.Afterwards.Add(plan.Note{Text: text})
	}
}

func (a *adopter) adviceOn(release running.HelmRelease) plan.Note {
	namespace, name := shellWord(release.Namespace), shellWord(release.Name)
	if left := a.leftIn(release); len(left) > 0 {
		return plan.Note{
			Text: fmt.Sprintf("Never upgrade or uninstall the Helm release %s: that would undo the adoption. Keep its record for now, "+
				"as nothing else describes these. Put their manifests in Git, with any roles that they use:", release.Name),
			Items: words.Each(left), Snippet: fmt.Sprintf("helm get manifest -n %s %s", namespace, name),
		}
	}
	return plan.Note{
		Text:    fmt.Sprintf("Never uninstall the Helm release %s: that would delete adopted objects. Make Helm forget it:", release.Name),
		Snippet: fmt.Sprintf("kubectl -n %s delete secret -l owner=helm,name=%s", namespace, name),
	}
}

// leftIn returns the workloads and CRDs of a release that adoption does not take over.
func (a *adopter) leftIn(release running.HelmRelease) []kinds.ID {
	var left []kinds.ID
	for _, w := range slices.Concat(a.kept, a.stack.Unknown) {
		if release.Holds(w) {
			left = append(left, w.ID())
		}
	}
	return append(left, a.otherCRDs[release]...)
}

func (s *survey) findOtherCRDs(ctx context.Context, client *kube.Client) error {
	s.otherCRDs = map[running.HelmRelease][]kinds.ID{}
	return client.EachMetadata(ctx, kinds.CRD, metav1.ListOptions{}, func(crd *metav1.PartialObjectMetadata) {
		id := kinds.NewID(kinds.CRD, "", crd.Name)
		if release, installed := running.HelmReleaseOf(crd); installed && s.live[id] == nil {
			s.otherCRDs[release] = append(s.otherCRDs[release], id)
		}
	})
}

// shellWord quotes an annotation's value for a command that the user will paste.
func shellWord(text string) string {
	quoted, _ := syntax.Quote(words.Line(text), syntax.LangBash) // Only a NUL cannot be quoted, and Line spells that out.
	return quoted
}
