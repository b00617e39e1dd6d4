package main

import (
	"bytes"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
)

const (
	testVersion = "v1.2.3"
	policy      = "overlays/kustomize/policy.yaml"
	// CI has no time to cross-compile.
	native = runtime.GOOS + "/" + runtime.GOARCH
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sh runs a script in dir, with more environment variables, and returns its standard output.
func sh(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", script)
	// An outer make must not pass its variables on.
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "MAKEFLAGS=", "MAKELEVEL="), env...)
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

// clone returns a clone of a new repository that holds the working tree, tagged as testVersion.
func clone(t *testing.T) string {
	t.Helper()
	origin := t.TempDir()
	output(t, exec.Command("../copy-checkout.sh", origin))
	dir := filepath.Join(t.TempDir(), "my clone")
	sh(t, origin, `git -c user.name=test -c user.email=test@example.com commit -qm Test
		git tag `+testVersion+`; git clone -q "file://$PWD" "$TARGET"`, "TARGET="+dir, "GIT_CONFIG_GLOBAL="+os.DevNull)
	return dir
}

// serveRegistry starts a registry on loopback, and returns a value for REGISTRY.
func serveRegistry(t *testing.T) string {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String() + "/npu"
}

// rendersTheStack checks the main job, and the version in its default image.
func rendersTheStack(t *testing.T, manifests string) {
	t.Helper()
	for _, want := range []string{"name: ascend-device-plugin", "name: jobs.batch.volcano.sh", "localhost/npu-agent:" + testVersion} {
		if !strings.Contains(manifests, want) {
			t.Errorf("the manifests lack %q", want)
		}
	}
}

func reportsTheVersion(t *testing.T, program, printed string) {
	t.Helper()
	if !slices.Contains(strings.Fields(printed), testVersion) {
		t.Errorf("%s reports %q, want %s", program, printed, testVersion)
	}
}
