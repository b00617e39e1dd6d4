package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

const version = "v1.2.3"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// buildPackages returns the directory with the archive and the images.
func buildPackages(t *testing.T) string {
	dist := t.TempDir()
	build := exec.Command("make", "-s", "dist", "image", "VERSION="+version, "PLATFORMS=linux/"+runtime.GOARCH, "DIST="+dist)
	// An outer make must not pass its variables on.
	build.Dir, build.Env = testtool.Root(t), append(os.Environ(), "MAKEFLAGS=", "MAKELEVEL=")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", build, err, output)
	}
	return dist
}

// engineer has a shell with kubectl and the unpacked archive on PATH, and nothing of the checkout.
type engineer struct {
	t    *testing.T
	home string
	env  []string
}

func newEngineer(t *testing.T, dist, kubeconfig string) *engineer {
	e := &engineer{t: t, home: t.TempDir()}
	e.env = []string{
		"HOME=" + e.home, "KUBECONFIG=" + kubeconfig, "DIST=" + dist,
		"PATH=" + e.home + "/tools:" + filepath.Dir(testtool.Require(t, "kubectl")) + ":" + os.Getenv("PATH"),
	}
	e.run(`(cd "$DIST" && sha256sum --check SHA256SUMS)
		mkdir tools image && tar -xzf "$DIST"/npu-render_*.tar.gz --strip-components=1 -C tools
		tar -xf "$DIST"/npu-agent_*_oci.tar -C image`)
	return e
}

// edit changes the policy, which must hold old exactly once.
func (e *engineer) edit(old, replacement string) {
	e.t.Helper()
	file := filepath.Join(e.home, "policy.yaml")
	text, err := os.ReadFile(file)
	must(e.t, err)
	if strings.Count(string(text), old) != 1 {
		e.t.Fatalf("want %q once in the policy:\n%s", old, text)
	}
	must(e.t, os.WriteFile(file, []byte(strings.Replace(string(text), old, replacement, 1)), 0o644))
}

// command is a script that has been started.
type command struct {
	t           *testing.T
	script, log string
	process     *exec.Cmd
}

func (e *engineer) start(script string) *command {
	e.t.Helper()
	log, err := os.CreateTemp(e.t.TempDir(), "output")
	must(e.t, err)
	c := &command{e.t, script, log.Name(), exec.CommandContext(e.t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)}
	c.process.Dir, c.process.Env, c.process.Stdout, c.process.Stderr = e.home, e.env, log, log
	must(e.t, errors.Join(c.process.Start(), log.Close()))
	return c
}

// run runs a script that must succeed and print each of texts, and returns its output.
func (e *engineer) run(script string, texts ...string) string {
	e.t.Helper()
	return e.start(script).exits(0, texts...)
}

func (c *command) output() string {
	c.t.Helper()
	text, err := os.ReadFile(c.log)
	must(c.t, err)
	return string(text)
}

// lacks compares without regard to the width of columns.
func (c *command) lacks(texts ...string) error {
	output := c.output()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), text) {
			return fmt.Errorf("%s: no %q in:\n%s", c.script, text, output)
		}
	}
	return nil
}

// says waits until the running script has printed each of texts.
func (c *command) says(texts ...string) {
	c.t.Helper()
	testtool.Eventually(c.t, func() error { return c.lacks(texts...) })
}

// exits waits for the script to end with that code, having printed each of texts.
func (c *command) exits(code int, texts ...string) string {
	c.t.Helper()
	err := c.process.Wait()
	if c.process.ProcessState.ExitCode() != code {
		c.t.Fatalf("%s: got %v, want exit code %d:\n%s", c.script, err, code, c.output())
	}
	must(c.t, c.lacks(texts...))
	c.t.Logf("$ %s\n%s", c.script, c.output())
	return c.output()
}
