package kinds

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// What Argo CD and Flux read before they prune an object.
const (
	argoSyncOptions = "argocd.argoproj.io/sync-options"
	argoNoPrune     = "Prune=false"
	argoCompare     = "argocd.argoproj.io/compare-options"
	fluxPrune       = "kustomize.toolkit.fluxcd.io/prune"
	fluxDisabled    = "disabled"
)

// NoPruneAnnotations returns the annotations with which neither Argo CD nor Flux deletes an object.
// Without IgnoreExtraneous, one that is kept would leave its Application OutOfSync for good.
func NoPruneAnnotations() map[string]string {
	return map[string]string{argoSyncOptions: argoNoPrune + ",Delete=false", argoCompare: "IgnoreExtraneous", fluxPrune: fluxDisabled}
}

// KeptFromPruning reports whether an object has the marks of both deployers, since either may be in use.
func KeptFromPruning(o metav1.Object) bool {
	byArgo := strings.Contains(o.GetAnnotations()[argoSyncOptions], argoNoPrune)
	byFlux := o.GetAnnotations()[fluxPrune] == fluxDisabled || o.GetLabels()[fluxPrune] == fluxDisabled
	return byArgo && byFlux
}
