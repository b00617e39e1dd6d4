package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"sigs.k8s.io/yaml"
)

// released is a release, with its archive unpacked.
type released struct {
	checkout, unpacked, registry string
	// agent and renderer have the digests that the registry gives.
	agent, renderer string
}

const repository = "https://git.example.com/Team/npu-render"

// workflowStep returns the script of a step of the release workflow.
func workflowStep(t *testing.T, checkout, stepName string) string {
	var workflow struct {
		Jobs struct {
			Release struct{ Steps []struct{ Name, Run string } }
		}
	}
	check(t, yaml.Unmarshal(must(os.ReadFile(filepath.Join(checkout, ".github/workflows/release.yaml"))), &workflow))
	for _, step := range workflow.Jobs.Release.Steps {
		if step.Name == stepName {
			return step.Run
		}
	}
	t.Fatalf("the workflow has no step %q", stepName)
	return ""
}

// makeRelease runs the workflow's step, as for a tag.
func makeRelease(t *testing.T, checkout, registry, version string) released {
	r := released{checkout: checkout, unpacked: t.TempDir(), registry: registry}
	sh(t, checkout, workflowStep(t, checkout, "Build and push"), "REGISTRY="+registry, "PLATFORMS="+native, "DOCKER_CONFIG="+t.TempDir(),
		"GITHUB_REF_NAME="+version, "GITHUB_SERVER_URL=https://git.example.com", "GITHUB_REPOSITORY=Team/npu-render")
	sh(t, checkout, `tar -xzf dist/npu-render_`+version+`_*.tar.gz --strip-components=1 -C "$TARGET"`, "TARGET="+r.unpacked)
	pinned := func(image string) string {
		tag := must(name.NewTag(registry + "/" + image + ":" + version))
		return tag.String() + "@" + must(remote.Head(tag)).Digest.String()
	}
	r.agent, r.renderer = pinned("npu-agent"), pinned("npu-render")
	return r
}

// prints runs a script in the unpacked archive, and checks that it prints each of want.
func (r released) prints(t *testing.T, script string, want ...string) string {
	t.Helper()
	got := sh(t, r.unpacked, "exec 2>&1; PATH=$PWD:$PATH\n"+script)
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("%s\ndoes not print %q:\n%.1500s", script, text, got)
		}
	}
	return got
}

// with is a command that writes a policy with more fields as p.yaml.
func with(fields string) string {
	return fmt.Sprintf("{ cat %s; echo '  %s'; } >p.yaml\n", policy, fields)
}

func TestARelease(t *testing.T) {
	t.Parallel()
	r := makeRelease(t, clone(t), serveRegistry(t), testVersion)
	t.Run("defaults to the pushed image, with no warning", r.defaultsToItsImage)
	t.Run("keeps an image that the policy names", r.keepsANamedImage)
	t.Run("is mirrored and pinned like any image", r.isMirroredAndPinned)
	t.Run("has checksums and a krew manifest", r.hasChecksumsAndKrew)
	t.Run("lists what it is made of", r.hasAnSBOM)
	t.Run("shows in a diff against the next", r.differsFromTheNext)
	t.Run("does not replace another build of its version", r.keepsItsTag)
}

func (r released) defaultsToItsImage(t *testing.T) {
	r.prints(t, "npu-render version", r.agent, r.renderer)
	manifests := r.prints(t, "npu-render render --strict "+policy, r.agent)
	if strings.Contains(manifests, "localhost/") {
		t.Error("the manifests name an image on localhost")
	}
	reportsTheVersion(t, "the agent", pullImage(t, r.agent).run(t, "", "/npu-agent", "--version"))

	function, text := pullImage(t, r.renderer), r.prints(t, "cat "+policy)
	if function.run(t, text, function.config.Entrypoint[0], "render", "--strict", "-") != manifests {
		t.Error("the image and the archive render differently")
	}
	list := function.run(t, asFunctionInput(text), function.config.Entrypoint...)
	if !strings.Contains(list, r.agent) || strings.Contains(list, "severity: warning") {
		t.Error("the function does not name the agent's image, or warns")
	}
	r.prints(t, "grep -rlF "+r.renderer+" overlays; ! grep -r localhost/ overlays",
		"kustomize-container/policy.yaml", "helm-values.yaml", "repo-server.yaml", "github-actions.yaml", "gitlab-ci.yaml")
}

func (r released) keepsANamedImage(t *testing.T) {
	for spec, want := range map[string]string{
		`{repository: "own.example.com/agent:v0"}`:                "own.example.com/agent:v0",
		`{registry: own.example.com}`:                             "own.example.com/npu-agent:" + testVersion,
		`{registry: own.example.com, repository: a/b, tag: mine}`: "own.example.com/a/b:mine",
		`{tag: imported}`:                                         "localhost/npu-agent:imported",
		`{imagePullPolicy: Always}`:                               r.agent,
	} {
		images := r.prints(t, with("agent: {imageSpec: "+spec+"}")+"npu-render images p.yaml", want+"\n")
		if want != r.agent && strings.Contains(images, r.registry) {
			t.Errorf("with %s, the release's image is still used:\n%s", spec, images)
		}
	}
}

func (r released) isMirroredAndPinned(t *testing.T) {
	_, digest, _ := strings.Cut(r.agent, "@")
	mirrored := "mirror.example.com/npu/npu-agent:" + testVersion
	r.prints(t, with("images: {mirror: mirror.example.com}")+"npu-render images --format crane p.yaml; npu-render render --strict p.yaml",
		r.registry+"/npu-agent@"+digest+" "+mirrored+"\n", mirrored+"@"+digest)
	r.prints(t, with("images: {mirror: "+r.registry+"}")+"npu-render render --strict p.yaml", r.agent)

	// A pin of the agent's image would outlive the release, and so none is written.
	r.prints(t, with("images: {requireDigests: true}")+
		`npu-render images p.yaml | sed '/@/!s/$/@`+digest+`/' | npu-render pin p.yaml
		npu-render validate --strict p.yaml; ! grep npu-agent p.yaml`, "1 already there")
}

func (r released) hasChecksumsAndKrew(t *testing.T) {
	dist := filepath.Join(r.checkout, "dist")
	if checked := sh(t, dist, "sha256sum -c SHA256SUMS"); strings.Count(checked, ": OK") != len(must(os.ReadDir(dist)))-1 {
		t.Errorf("not every file has a checksum:\n%s", checked)
	}
	var plugin krewPlugin
	check(t, yaml.UnmarshalStrict(must(os.ReadFile(filepath.Join(dist, "npu-render_"+testVersion+"_krew.yaml"))), &plugin))
	entry := plugin.Spec.Platforms[0]
	archive, isAttached := strings.CutPrefix(entry.URI, repository+"/releases/download/"+testVersion+"/")
	if labels := entry.Selector.MatchLabels; !isAttached || labels.OS+"/"+labels.Arch != native {
		t.Fatalf("the manifest has %+v", entry)
	}
	// What krew does with an entry.
	reportsTheVersion(t, "krew's plugin", sh(t, t.TempDir(), fmt.Sprintf(
		`echo "%s  $ARCHIVE" | sha256sum -c; tar -xzf "$ARCHIVE"; mv %s %s; ./%s version`,
		entry.SHA256, entry.Files[0].From, entry.Files[0].To, entry.Bin), "ARCHIVE="+filepath.Join(dist, archive)))
}

func (r released) hasAnSBOM(t *testing.T) {
	var bom cdx.BOM
	check(t, json.Unmarshal(must(os.ReadFile(filepath.Join(r.checkout, "dist", "npu-render_"+testVersion+"_sbom.cdx.json"))), &bom))
	holds := map[string][]string{}
	for _, dependency := range *bom.Dependencies {
		holds[dependency.Ref] = *dependency.Dependencies
	}
	if !slices.Equal(holds[r.agent], []string{"npu-agent", "npu-setup"}) || !slices.Equal(holds[r.renderer], []string{"npu-render"}) {
		t.Errorf("the images hold %v and %v", holds[r.agent], holds[r.renderer])
	}
	for _, program := range (platform{os: runtime.GOOS}).programs() {
		want := strings.Fields(r.prints(t, "go version -m "+program+
			` | awk 'NR == 1 { print "pkg:golang/stdlib@" substr($2, 3) } $1 == "dep" { print "pkg:golang/" $2 "@" $3 }' | sed s/+/%2B/`))
		if slices.Sort(want); !slices.Equal(holds[program], want) {
			t.Errorf("%s holds %v, and Go says %v", program, holds[program], want)
		}
	}
}

func (r released) differsFromTheNext(t *testing.T) {
	// Linking one program is much quicker than a second release.
	next := "v1.2.4@sha256:" + strings.Repeat("a", 64)
	later := release{source: r.checkout, version: "v1.2.4", agent: r.registry + "/npu-agent:" + next}
	check(t, os.WriteFile(filepath.Join(r.unpacked, "next"), must(later.build("npu-render", platform{runtime.GOOS, runtime.GOARCH})), 0o755))
	r.prints(t, "npu-render render "+policy+" -o old; ./next render "+policy+" -o new; ./next diff --summary old new",
		strings.TrimPrefix(r.agent, r.registry+"/npu-agent:")+" to "+next, "agent: new image")
}

func (r released) keepsItsTag(t *testing.T) {
	// To the release, this is as if the source had changed since the tag was pushed.
	agent, renderer := must(name.NewTag(r.registry+"/npu-agent:"+testVersion)), must(name.NewTag(r.registry+"/npu-render:"+testVersion))
	other := must(remote.Index(renderer))
	check(t, remote.WriteIndex(agent, other))
	refusal := sh(t, r.checkout, "rm -r dist; ! make release PLATFORMS="+native+" REGISTRY="+r.registry+" 2>&1; test ! -e dist",
		"DOCKER_CONFIG="+t.TempDir())
	if !strings.Contains(refusal, "give a new VERSION") || must(remote.Head(agent)).Digest != must(other.Digest()) {
		t.Errorf("the tag has moved, or the reason is missing:\n%s", refusal)
	}
}

func TestARegistryThatRefusesIsReportedBeforeAnythingIsBuilt(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	empty := t.TempDir()
	registry := server.Listener.Addr().String()
	err := run([]string{"-source", empty, "-out", empty, "-version=v1", "-platforms", native, "-registry", registry, "release"})
	if err == nil || !strings.Contains(err.Error(), "docker login") || len(must(os.ReadDir(empty))) > 0 {
		t.Errorf("got %v, and the files %v", err, must(os.ReadDir(empty)))
	}
}
