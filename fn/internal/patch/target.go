package patch

import (
	"errors"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// subject is what a target is matched against: an object as the patches so far have left it.
type subject struct {
	gvk                 schema.GroupVersionKind
	namespace, name     string
	labels, annotations labels.Set
}

func subjectOf(o object.Object) subject {
	return subject{o.GetObjectKind().GroupVersionKind(), o.GetNamespace(), o.GetName(), o.GetLabels(), o.GetAnnotations()}
}

// target says which objects a step is for.
type target struct {
	// name is for a message.
	name    string
	matches func(subject) bool
}

// namedBy is the target of a merge patch that has none but its own kind and name.
func namedBy(document *yaml.RNode) *target {
	id := kinds.ID{Kind: document.GetKind(), Namespace: document.GetNamespace(), Name: document.GetName()}
	return &target{id.String(), func(s subject) bool {
		inNamespace := id.Namespace == "" || s.namespace == id.Namespace
		return s.name == id.Name && s.gvk.Kind == id.Kind && inNamespace
	}}
}

func selectedBy(t policy.PatchTarget, left *budget) (*target, error) {
	if err := left.spendOnPatterns(t.Group, t.Version, t.Kind, t.Name, t.Namespace); err != nil {
		return nil, err
	}
	identity, err := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{
		Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace,
	}})
	byLabel, labelErr := labels.Parse(t.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(t.AnnotationSelector)
	if err := errors.Join(err, labelErr, annotationErr); err != nil {
		return nil, err
	}
	hasKind := remember(func(gvk schema.GroupVersionKind) bool {
		return identity.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind})
	})
	hasNamespace := remember(identity.MatchNamespace)
	// Each document of a patch asks about the same name in turn, so the last answer is kept.
	lastName, nameMatches := "", identity.MatchName("")
	return &target{"the target", func(s subject) bool {
		if !hasKind(s.gvk) || !hasNamespace(s.namespace) {
			return false
		}
		if s.name != lastName {
			lastName, nameMatches = s.name, identity.MatchName(s.name)
		}
		return nameMatches && byLabel.Matches(s.labels) && byAnnotation.Matches(s.annotations)
	}}, nil
}

// remember asks a regular expression about each value only once.
func remember[T comparable](matches func(T) bool) func(T) bool {
	answers := map[T]bool{}
	return func(value T) bool {
		if _, asked := answers[value]; !asked {
			answers[value] = matches(value)
		}
		return answers[value]
	}
}
