package component

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// baseNamespace is the namespace that spec.namespace replaces.
const baseNamespace = "npu-system"

// need is something that no one component owns. Any other need is a namespace's name.
type need string

const (
	ascendJobCRD  need = "the AscendJob CRD"
	volcanoCRDs   need = "Volcano's CRDs"
	mindXDL       need = "mindx-dl"
	clusterSystem need = "cluster-system"
)

func (s *Stack) needs(n need) bool {
	return slices.ContainsFunc(s.builds, func(b *build) bool { return slices.Contains(b.needs, n) })
}

func (s *Stack) addShared(objects ...object.Object) {
	for _, o := range objects {
		o.SetLabels(object.Merge(o.GetLabels(), stackLabels))
	}
	s.Objects = append(s.Objects, objects...)
}

func (s *Stack) addCRDs() {
	if s.needs(ascendJobCRD) {
		s.addShared(object.Load("crds/ascendjob")...)
	}
	if !s.needs(volcanoCRDs) || s.spec.Volcano.Flavor == policy.FlavorExternal {
		return
	}
	version, at := release.BaseVolcano, field.NewPath("spec", string(node.VCScheduler), "imageSpec")
	if b := cmp.Or(s.shared[node.VCScheduler], s.shared[node.VCController]); b != nil {
		if _, tagged := release.InTag(image.Tag(b.Main.Image)); tagged != nil {
			version, at = *tagged, b.at("imageSpec")
		}
	}
	// Another version's CRDs would be worse than none: each sync would put them back
	// over the right ones.
	if volcano, _ := release.FindVolcano(version); volcano.CRDs != "" {
		s.addShared(object.Load(volcano.CRDs)...)
	} else {
		s.found.Add(finding.VolcanoCRDs, at, "the exact CRDs of Volcano %s are not available, so none of Volcano's are rendered", version.Line())
	}
}

// addNamespaces adds each namespace that holds an object or that a program writes to.
func (s *Stack) addNamespaces() {
	held := map[string]bool{}
	for _, o := range s.Objects {
		held[o.GetNamespace()] = true
	}
	// Every cluster has these two, and they are not ours to label or delete.
	done := map[string]bool{"kube-system": true, "default": true}
	namespaces := object.Load("namespaces")
	// Ours goes first, so that its labels win if it is named like one of the others.
	i := slices.IndexFunc(namespaces, func(o object.Object) bool { return o.GetName() == baseNamespace })
	namespaces[0], namespaces[i] = namespaces[i], namespaces[0]
	namespaces[0].SetName(s.spec.Namespace)
	for _, namespace := range namespaces {
		if name := namespace.GetName(); !done[name] && (held[name] || s.needs(need(name))) {
			s.addShared(namespace)
			done[name] = true
		}
	}
}
