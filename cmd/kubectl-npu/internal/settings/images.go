package settings

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/cmd/internal/poddefaults"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

func compareImages(pair Pair) []Difference {
	var differences []Difference
	for _, now := range kinds.Containers(pair.Rendered.Pod) {
		was := pair.counterpart(now)
		if was == nil {
			continue
		}
		// An init container in the program's own image goes wherever that goes.
		followedMain := !pair.Live.IsOurs() && was != pair.Live.Main && was.Image == pair.Live.Main.Image
		if followedMain && now.Image == pair.Rendered.Main.Image {
			continue
		}
		for _, verdict := range judgeImage(was.Image, now.Image) {
			differences = append(differences,
				Difference{Kind: Image, Name: now.Name, Was: was.Image, Now: now.Image, Value: was.Image, Verdict: verdict})
		}
		differences = append(differences, lost(PullPolicy,
			optional(now.Name, poddefaults.PullPolicy(was)), optional(now.Name, poddefaults.PullPolicy(now)))...)
	}
	return append(differences, hidden(lostIn(PullSecret, pair, pullSecrets))...)
}

// counterpart returns the live container that does the work of a rendered one, or nil.
func (p Pair) counterpart(rendered *corev1.Container) *corev1.Container {
	if rendered == p.Rendered.Main {
		return p.Live.Main
	}
	isInit := slices.ContainsFunc(p.Rendered.Pod.InitContainers, func(c corev1.Container) bool { return c.Name == rendered.Name })
	if !isInit {
		return nil
	}
	inits := p.Live.Pod.InitContainers
	i := slices.IndexFunc(inits, func(c corev1.Container) bool { return c.Name == rendered.Name })
	if i < 0 && !p.Live.IsOurs() {
		i = slices.IndexFunc(inits, func(c corev1.Container) bool { return stack.ImageName(c.Image) == stack.ImageName(rendered.Image) })
	}
	if i < 0 {
		return nil
	}
	return &inits[i]
}

// judgeImage gives two verdicts for an older image from another repository, so that accepting one does not accept the other.
func judgeImage(was, now string) []Verdict {
	if was == now {
		return nil
	}
	repositoryWas, tagWas, digestWas := kustomizeutil.SplitImageName(was)
	repositoryNow, tagNow, _ := kustomizeutil.SplitImageName(now)
	moved := repositoryWas != repositoryNow
	switch {
	case fn.IsDowngrade(tagWas, tagNow) && moved:
		return []Verdict{Downgrade, Lost}
	case fn.IsDowngrade(tagWas, tagNow):
		return []Verdict{Downgrade}
	case moved:
		return []Verdict{Lost}
	case fn.IsDowngrade(tagNow, tagWas):
		return []Verdict{Upgrade}
	case tagWas == tagNow && digestWas == "":
		return []Verdict{Replaced} // The same tag, now pinned.
	}
	return []Verdict{Lost}
}

func pullSecrets(s *Side) []setting {
	var settings []setting
	for _, secret := range s.Pod.ImagePullSecrets {
		settings = append(settings, setting{name: secret.Name})
	}
	return settings
}

// NewImages lists the images of the rendered workloads that no live one uses, and that nodes may therefore lack.
func NewImages(live, rendered []stack.Workload) []string {
	imagesOf := func(workloads []stack.Workload) (images []string) {
		for _, w := range workloads {
			for _, c := range kinds.Containers(&w.Template.Spec) {
				images = append(images, c.Image)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(images)))
	}
	inUse := imagesOf(live)
	return slices.DeleteFunc(imagesOf(rendered), func(image string) bool { return slices.Contains(inUse, image) })
}
