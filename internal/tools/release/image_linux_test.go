package main

import (
	"crypto/x509"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

// container is an unpacked image.
type container struct {
	root   string
	config v1.Config
}

func unpack(t *testing.T, img v1.Image) container {
	c := container{filepath.Join(t.TempDir(), "root"), must(img.ConfigFile()).Config}
	check(t, os.Mkdir(c.root, 0o755))
	tar := exec.Command("tar", "-xp", "-C", c.root)
	tar.Stdin = mutate.Extract(img)
	output(t, tar)
	return c
}

func pullImage(t *testing.T, reference string) container {
	here := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})
	return unpack(t, must(remote.Image(must(name.ParseReference(reference, name.StrictValidation)), here)))
}

// asFunctionInput wraps a policy as kustomize and kpt do.
func asFunctionInput(policy string) string {
	return "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: []\nfunctionConfig:\n  " + strings.ReplaceAll(policy, "\n", "\n  ")
}

// run runs a program of the image. Root confines it to the image's files, as the
// image's user; anyone else can only run it where it lies.
func (c container) run(t *testing.T, stdin string, command ...string) string {
	t.Helper()
	cmd := exec.Command(filepath.Join(c.root, command[0]), command[1:]...)
	if os.Geteuid() == 0 {
		cmd = &exec.Cmd{Path: command[0], Args: command, Dir: "/", SysProcAttr: &syscall.SysProcAttr{
			Chroot: c.root, Credential: &syscall.Credential{Uid: 65532, Gid: 65532},
		}}
	}
	cmd.Env, cmd.Stdin = c.config.Env, strings.NewReader(stdin)
	return output(t, cmd)
}

func TestPushedImagesHoldTheEntryPointsThatTheManifestsName(t *testing.T) {
	t.Parallel()
	prefix, dir := serveRegistry(t), clone(t)
	pushed := sh(t, dir, "make -s image push PLATFORMS="+native+" REGISTRY="+prefix, "DOCKER_CONFIG="+t.TempDir())

	pull := func(image string) container {
		reference := prefix + "/" + image + ":" + testVersion
		oci := t.TempDir()
		sh(t, oci, `tar -xf "$ARCHIVE"`, "ARCHIVE="+filepath.Join(dir, "dist", image+"_"+testVersion+"_oci.tar"))
		archived := must(layout.ImageIndexFromPath(oci))
		check(t, validate.Index(archived))
		if want := reference + "@" + must(archived.IndexManifest()).Manifests[0].Digest.String(); !strings.Contains(pushed, want) {
			t.Errorf("the archive holds %s, but the push says:\n%s", want, pushed)
		}
		c := pullImage(t, reference)
		if c.config.User != "65532:65532" || !strings.Contains(sh(t, c.root, "cat etc/passwd"), "\nnobody:") {
			t.Errorf("%s runs as %q, or lacks the user that kustomize and kpt ask for", image, c.config.User)
		}
		return c
	}
	render, agent := pull("npu-render"), pull("npu-agent")

	// As a container function, and as Argo CD's sidecar, which finds it on PATH.
	text := string(must(os.ReadFile(filepath.Join(dir, policy))))
	rendersTheStack(t, render.run(t, asFunctionInput(text), render.config.Entrypoint...))
	if path := render.config.Env[0]; !strings.Contains(path, ":"+filepath.Dir(render.config.Entrypoint[0])+":") {
		t.Errorf("%s is not on %s", render.config.Entrypoint[0], path)
	}

	// A container's keys are sorted, so its command comes before its image. A probe's is indented further.
	manifests := render.run(t, text, render.config.Entrypoint[0], "render", "-")
	named := map[string]bool{}
	container := regexp.MustCompile(`(?ms)^ {6}[- ] command:\s+- (\S+)(.*?)^ {6}[- ] image: (\S+)`)
	for _, match := range container.FindAllStringSubmatch(manifests, -1) {
		if match[3] == "localhost/npu-agent:"+testVersion {
			named[match[1]] = true
		}
	}
	if len(named) != 2 {
		t.Errorf("the manifests run %v from our image, want the agent and the installer", named)
	}
	for program := range named {
		reportsTheVersion(t, program, agent.run(t, "", program, "--version"))
	}
	if !x509.NewCertPool().AppendCertsFromPEM(must(os.ReadFile(filepath.Join(agent.root, "etc/ssl/certs/ca-certificates.crt")))) {
		t.Error("the agent's image has no CA certificate")
	}
}

func TestAnImageHasEachLinuxArchitecturesOwnProgram(t *testing.T) {
	r := release{version: testVersion, platforms: []platform{{"linux", "amd64"}, {"darwin", "arm64"}, {"linux", "arm64"}}}
	index := must(r.index(images()[0], func(program string, p platform) ([]byte, error) { return []byte(program + " for " + p.arch), nil }))
	var got []string
	for _, entry := range must(index.IndexManifest()).Manifests {
		got = append(got, entry.Platform.String()+": "+sh(t, unpack(t, must(index.Image(entry.Digest))).root, "cat npu-setup"))
	}
	if want := "linux/amd64: npu-setup for amd64, linux/arm64: npu-setup for arm64"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
