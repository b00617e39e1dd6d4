package running

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// HelmRelease identifies a release.
type HelmRelease struct{ Namespace, Name string }

// HelmReleaseOf returns the release that an object says it belongs to.
func HelmReleaseOf(object metav1.Object) (HelmRelease, bool) {
	annotations := object.GetAnnotations()
	release := HelmRelease{annotations["meta.helm.sh/release-namespace"], annotations["meta.helm.sh/release-name"]}
	return release, release.Name != ""
}

// Holds says whether the release installed a workload.
func (r HelmRelease) Holds(w stack.Workload) bool {
	own, installed := HelmReleaseOf(w)
	return installed && own == r
}
