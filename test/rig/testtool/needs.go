package testtool

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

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

// RequireRoot is Require for the right to make namespaces and control groups.
func RequireRoot(tb testing.TB) {
	tb.Helper()
	Integration(tb)
	if os.Geteuid() != 0 {
		Unavailable(tb, errors.New("a test node needs root, for its namespaces"))
	}
}

// WithLibraries maps target to one of this machine's programs, and the path of each library that it needs to itself.
func WithLibraries(tb testing.TB, name, target string) map[string]string {
	tb.Helper()
	sources := map[string]string{target: Require(tb, name)}
	libraries, _ := exec.Command("ldd", sources[target]).Output() // It fails for a static program.
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1) {
		sources[library] = library
	}
	return sources
}
