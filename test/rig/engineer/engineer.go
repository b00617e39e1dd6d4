// Package engineer is a platform engineer who has only what a release holds, and kubectl.
package engineer

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Engineer has a shell with kubectl and the unpacked archive on PATH, and nothing of the checkout.
type Engineer struct {
	// Home is where scripts run.
	Home string

	t   *testing.T
	env []string
}

// New unpacks the archive in dist, which scripts know as $DIST.
func New(t *testing.T, dist, kubeconfig string) *Engineer {
	e := &Engineer{t: t, Home: t.TempDir()}
	e.env = []string{
		"HOME=" + e.Home, "KUBECONFIG=" + kubeconfig, "DIST=" + dist,
		"PATH=" + e.Home + "/tools:" + filepath.Dir(testtool.Require(t, "kubectl")) + ":" + os.Getenv("PATH"),
	}
	e.Run(`(cd "$DIST" && sha256sum --check SHA256SUMS)
		mkdir tools && tar -xzf "$DIST"/npu-render_*.tar.gz --strip-components=1 -C tools`)
	return e
}

// In returns the same shell for a subtest.
func (e *Engineer) In(t *testing.T) *Engineer { return &Engineer{Home: e.Home, t: t, env: e.env} }

// Edit changes the policy, which must hold old exactly once.
func (e *Engineer) Edit(old, replacement string) {
	e.t.Helper()
	file := filepath.Join(e.Home, "policy.yaml")
	text := testtool.ReadFile(e.t, file)
	if strings.Count(text, old) != 1 {
		e.t.Fatalf("want %q once in the policy:\n%s", old, text)
	}
	testtool.Must(e.t, os.WriteFile(file, []byte(strings.Replace(text, old, replacement, 1)), 0o644))
}

// Command is a script that has been started.
type Command struct {
	t           *testing.T
	script, log string
	process     *exec.Cmd
}

// Start starts a bash script, which the first command that fails ends.
func (e *Engineer) Start(script string) *Command {
	e.t.Helper()
	log, err := os.CreateTemp(e.t.TempDir(), "output")
	testtool.Must(e.t, err)
	c := &Command{e.t, script, log.Name(), exec.CommandContext(e.t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)}
	c.process.Dir, c.process.Env, c.process.Stdout, c.process.Stderr = e.Home, e.env, log, log
	testtool.Must(e.t, errors.Join(c.process.Start(), log.Close()))
	return c
}

// Run runs a script that must succeed and print each of texts, and returns its output.
func (e *Engineer) Run(script string, texts ...string) string {
	e.t.Helper()
	return e.Start(script).Exits(0, texts...)
}

func (c *Command) output() string { return testtool.ReadFile(c.t, c.log) }

// Lacks fails unless the script has printed each of texts, whatever the width of columns.
func (c *Command) Lacks(texts ...string) error {
	output := c.output()
	for _, text := range texts {
		if !strings.Contains(testtool.Words(output), text) {
			return fmt.Errorf("%s: no %q in:\n%s", c.script, text, output)
		}
	}
	return nil
}

// Says waits until the running script has printed each of texts.
func (c *Command) Says(texts ...string) {
	c.t.Helper()
	testtool.Eventually(c.t, func() error { return c.Lacks(texts...) })
}

// Exits waits for the script to end with that code, having printed each of texts.
func (c *Command) Exits(code int, texts ...string) string {
	c.t.Helper()
	err := c.process.Wait()
	if c.process.ProcessState.ExitCode() != code {
		c.t.Fatalf("%s: got %v, want exit code %d:\n%s", c.script, err, code, c.output())
	}
	testtool.Must(c.t, c.Lacks(texts...))
	c.t.Logf("$ %s\n%s", c.script, c.output())
	return c.output()
}
