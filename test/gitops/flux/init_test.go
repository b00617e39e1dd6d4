package flux

import (
	"path/filepath"
	"strings"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/kustomize"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/gitops"
)

func TestFluxReadsAndBuildsWhatInitLaysOutForSeveralClusters(t *testing.T) {
	const folder = "my infra/npu: #1/clusters/no"
	u := gitops.NewReleaseUser(t)
	u.Run("npu-render init 'my infra/npu: #1' flux --cluster no,west --repo-url git@git.example.com:fleet.git --branch 1.10")
	first, second, _ := strings.Cut(u.Read(folder+"/flux.yaml"), "---\n")
	var source sourcev1.GitRepository
	var sync kustomizev1.Kustomization
	u.Must(yaml.UnmarshalStrict([]byte(first), &source))
	u.Must(yaml.UnmarshalStrict([]byte(second), &sync))
	if source.GroupVersionKind() != sourcev1.GroupVersion.WithKind(sync.Spec.SourceRef.Kind) ||
		source.Name != sync.Spec.SourceRef.Name || source.Namespace != sync.Namespace {
		t.Errorf("the Kustomization refers to %v, and not to:\n%s", sync.Spec.SourceRef, first)
	}
	if spec := source.Spec; spec.URL != "ssh://git@git.example.com/fleet.git" || spec.Reference.Branch != "1.10" || spec.SecretRef == nil {
		t.Errorf("the source is:\n%s", first)
	}

	root, err := filepath.EvalSymlinks(u.Dir)
	u.Must(err)
	built, err := kustomize.SecureBuild(root, filepath.Join(root, sync.Spec.Path), false)
	u.Must(err)
	stream, err := built.AsYaml()
	u.Must(err)
	u.SameAsRender("'"+folder+"'", u.Parse(string(stream)))
}
