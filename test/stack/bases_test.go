package stack

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/npu-render/npu-render/test/rig/promrig"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestEachBaseBuildsAloneAndTheServerAcceptsIt(t *testing.T) {
	c := emptyCluster(t)
	promrig.InstallCRDs(t, c)
	root := testtool.Root(t, "bases")
	files := testtool.Value(filepath.Glob(root + "/*/kustomization.yaml"))(t)
	files = append(files, testtool.Value(filepath.Glob(root+"/crds/*/kustomization.yaml"))(t)...)
	if len(files) < 13 {
		t.Fatalf("only %d bases", len(files))
	}
	crdNotAtHand := regexp.MustCompile(`apiVersion: cert-manager\.io`)
	placeholder := regexp.MustCompile(`FILLED_BY|PLACEHOLDER|TODO|\{\{ *\.|image: ""`)
	for _, file := range append([]string{root + "/namespaces/kustomization.yaml"}, files...) {
		built := output(t, exec.Command(testtool.Require(t, "kustomize"), "build", filepath.Dir(file)), "")
		if found := placeholder.Find(built); found != nil || len(built) == 0 {
			t.Errorf("%s is empty, or holds %q", file, found)
		}
		if !crdNotAtHand.Match(built) {
			apply(t, c, built)
		}
	}
}
