package testtool

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
)

var builds sync.Map // program name to func() (string, error)

// BuildProgram builds one of the project's programs, such as "npu-agent", and
// returns its path. The program is static, as in a release, and its version is
// "dev". Test processes share the file, so it is linked once and must not be
// changed or removed. All programs end up in the same directory.
func BuildProgram(name string) (string, error) {
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name) }))
	return once.(func() (string, error))()
}

// Program is BuildProgram for a test.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := BuildProgram(name)
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

func build(name string) (string, error) {
	if errRoot != nil {
		return "", errRoot
	}
	dir := filepath.Join(root, "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fmt.Errorf("build %s: %w", name, err)
	}
	// Packages are tested in parallel. Under the lock the first one links, and
	// for the others the go command finds the file up to date.
	lock, err := os.Create(filepath.Join(dir, "."+name+".lock"))
	if err != nil {
		return "", fmt.Errorf("build %s: %w", name, err)
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("lock %s: %w", lock.Name(), err)
	}

	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "-ldflags=-w",
		"-tags=kustomize_disable_go_plugin_support", "-o", path, "./cmd/"+name)
	cmd.Dir = root
	cmd.Env = append(slices.Clone(startEnv), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	return path, nil
}
