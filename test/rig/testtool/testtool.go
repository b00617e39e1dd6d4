// Package testtool finds and builds the programs that tests run, and waits for
// conditions. It does not import client-go.
package testtool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Module is the path of the main module.
const Module = "github.com/npu-render/npu-render"

// Tests change their directory and environment, so both are noted at start-up.
var (
	root, errRoot = findRoot()
	startEnv      = os.Environ()
)

// FindRoot returns the top of the checkout that the process was started in.
func FindRoot() (string, error) { return root, errRoot }

// Root is FindRoot for a test, with optional path elements joined to it.
func Root(tb testing.TB, elem ...string) string {
	tb.Helper()
	if errRoot != nil {
		tb.Fatal(errRoot)
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

// findRoot walks up from the working directory, past any nested module. Source
// paths are no help, because -trimpath removes them.
func findRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if words := bytes.Fields(data); err == nil && len(words) > 1 && string(words[1]) == Module {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not inside a checkout of %s", start, Module)
		}
	}
}

// ErrMissing is wrapped by every error about a program that is not installed.
var ErrMissing = errors.New("not installed")

// Find returns the path of a program: from PATH, else from the checkout's
// .tools/bin.
func Find(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	if errRoot == nil {
		if path, err := exec.LookPath(filepath.Join(root, ".tools", "bin", name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w: it is neither on PATH nor in .tools/bin; see docs/contributing/testing.md", name, ErrMissing)
}

// Integration skips the test under -short, which is how "make test-unit" runs.
// Whatever hands a test a program, a cluster or a node calls it, so tests need not.
func Integration(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("not a unit test")
	}
}

// Require is Find for a test. A missing program is handled as by Unavailable.
func Require(tb testing.TB, name string) string {
	tb.Helper()
	Integration(tb)
	path, err := Find(name)
	if err != nil {
		Unavailable(tb, err)
	}
	return path
}

// Unavailable ends a test that cannot run on this machine: it skips the test,
// or fails it when CI=true.
func Unavailable(tb testing.TB, reason error) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%v (with CI=true this test may not skip)", reason)
	}
	tb.Skip(reason)
}
