// Package gitops finds the Argo CD and Flux objects that would undo a change.
package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

var (
	application   = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	kustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	helmRelease   = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
)

// claim is an object's mark that a controller applied it.
type claim struct {
	// by has no namespace where the mark names none.
	by kinds.ID
	// weak is set for a label that other tools write too.
	weak bool
}

func claimsOn(object metav1.Object) []claim {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	var claims []claim
	for _, kind := range []schema.GroupKind{kustomization, helmRelease} {
		if name := labels[kind.Group+"/name"]; name != "" && annotations[kind.Group+"/reconcile"] != "disabled" {
			claims = append(claims, claim{by: kinds.NewID(kind, labels[kind.Group+"/namespace"], name)})
		}
	}
	tracked, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	for i, name := range []string{tracked, labels["argocd.argoproj.io/instance"], labels["app.kubernetes.io/instance"]} {
		if name == "" {
			continue
		}
		by := kinds.NewID(application, "", name)
		// An Application outside Argo CD's own namespace is written namespace_name.
		if namespace, rest, ok := strings.Cut(name, "_"); ok {
			by.Namespace, by.Name = namespace, rest
		}
		return append(claims, claim{by: by, weak: i == 2})
	}
	return claims
}

// Blockers returns a note for each controller that would put back one of the
// objects. One that cannot be looked at, because it runs in another cluster or
// may not be read, blocks too, unless the user vouches that it is paused.
func Blockers(ctx context.Context, client *kube.Client, objects []*kube.Object, vouched bool) ([]plan.Note, error) {
	var claims []claim
	claimed := map[claim][]kinds.ID{}
	for _, object := range objects {
		for _, c := range claimsOn(object) {
			if claimed[c] == nil {
				claims = append(claims, c)
			}
			claimed[c] = append(claimed[c], kinds.IDOf(object))
		}
	}
	var notes []plan.Note
	for _, c := range claims {
		controllers, err := find(ctx, client, c.by)
		if meta.IsNoMatchError(err) || apierrors.IsForbidden(err) {
			if !c.weak && !vouched {
				notes = append(notes, plan.Note{Text: fmt.Sprintf(
					"%s applied %s, and cannot be read from here. Pause it, then pass --gitops-paused.", c.by, claimed[c][0])})
			}
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.by, err)
		}
		// A mark that names no namespace fits a tenant's Application of the same name too. Only the user can tell them apart.
		if vouched && len(controllers) > 1 {
			continue
		}
		for _, found := range controllers {
			if i := slices.IndexFunc(claimed[c], found.restores); i >= 0 {
				text := fmt.Sprintf("%s would put %s back. Pause it:", found.ref, claimed[c][i])
				notes = append(notes, plan.Note{Text: text, Snippet: found.pause()})
			}
		}
	}
	return notes, nil
}

func find(ctx context.Context, client *kube.Client, ref kinds.ID) ([]*controller, error) {
	resource, err := client.Resource(ctx, ref.GroupKind(), ref.Namespace)
	if err != nil {
		return nil, err
	}
	objects, err := kube.All[*kube.Object](ctx, resource.List, kube.Named(ref.Name))
	if err != nil {
		return nil, err
	}
	controllers := make([]*controller, len(objects))
	for i, object := range objects {
		decoded, err := kube.As[fields](object)
		if err != nil {
			return nil, err
		}
		controllers[i] = &controller{kinds.IDOf(object), *decoded}
	}
	return controllers, nil
}
