// Package overlays holds those of the examples that "npu-render init" lays a repository out from.
package overlays

import _ "embed" // For the files below.

// Each is valid as it stands, so that a user can also copy it.
var (
	//go:embed flux/flux-kustomization.yaml
	FluxKustomization string
	//go:embed flux/git-repository.yaml
	FluxRepository string
	//go:embed argo-cd/application.yaml
	ArgoApplication string
	//go:embed ci/github-actions.yaml
	GitHubWorkflow string
	//go:embed ci/gitlab-ci.yaml
	GitLabJob string
	//go:embed environments/base/kustomization.yaml
	BaseKustomization string
	//go:embed environments/staging/kustomization.yaml
	ClusterKustomization string
)
