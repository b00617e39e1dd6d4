package initrepo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
	"github.com/npu-render/npu-render/fn"
)

// Policy is what a layout is written around.
type Policy struct {
	// Name is its metadata.name, by which a patch finds it.
	Name      string
	Text      string
	Manifests []rendered.File
	// Warnings holds the code of each warning that it draws.
	Warnings []string
}

// standsAlone reports whether each new cluster gets the user's policy whole. As a patch, it would inherit what the base sets.
func (l *Layout) standsAlone() bool { return l.grows && l.PolicyFile != "" }

// policyOf returns the file that holds a cluster's policy, or its base.
func (l *Layout) policyOf(cluster string) string {
	if cluster == "" || l.standsAlone() {
		return l.in(folderOf(cluster), policyName)
	}
	return l.in(policyfile.BaseFolder, policyName)
}

// isInPlace reports whether the user's policy is already where the only cluster needs it.
func (l *Layout) isInPlace() bool {
	given, errGiven := os.Stat(l.PolicyFile)
	needed, errNeeded := os.Stat(l.policyOf(""))
	return len(l.Clusters) == 0 && errors.Join(errGiven, errNeeded) == nil && os.SameFile(given, needed)
}

// emptyPatch changes nothing, so every new cluster renders what the base does.
func emptyPatch(name string) string {
	return fill(`# How this cluster differs from ../../base/policy.yaml. A list here replaces the whole list there.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
`, set(cmp.Or(name, "cluster"), "metadata", "name")) + "# spec:\n#   kubernetesVersion: \"1.32\"\n"
}

// checkBase builds a cluster's folder, which must render what the user's policy does by itself.
// kustomize asks more of a base than we do of a policy.
func (l *Layout) checkBase(manifests []rendered.File) error {
	doc, err := policyfile.Load(l.in(folderOf(l.Clusters[0])), nil)
	if err == nil && !slices.EqualFunc(fn.Render(doc, nil).Objects, manifests, isSameManifest) {
		err = errors.New("kustomize reads it differently")
	}
	if err != nil {
		return fmt.Errorf("%s cannot be the base of several clusters: %w\n"+
			"A base holds the policy alone, with a metadata.name and no metadata.namespace", l.PolicyFile, err)
	}
	return nil
}

func isSameManifest(object fn.Object, file rendered.File) bool {
	return slices.Equal(object.YAML, file.Data)
}
