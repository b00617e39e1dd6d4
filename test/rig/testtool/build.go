package testtool

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

// target is one way to build a program.
type target struct {
	// source is its package's directory in the checkout.
	source         string
	race, released bool
}

var builds sync.Map // target to func() (string, error)

// Program builds one of the project's programs, such as "npu-agent", and returns
// its path. The program is static, as in a release, and its version is "dev". Test
// processes share the file, so it is linked once and must not be changed or
// removed. All programs end up in the same directory.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	return built(tb, target{source: "cmd/" + name})
}

// RigProgram is Program for a stand-in, named by its directory under test/rig.
func RigProgram(tb testing.TB, dir string) string {
	tb.Helper()
	return built(tb, target{source: "test/rig/" + dir})
}

// RaceProgram is Program, unless the test runs under the race detector. Then the
// program does too, and reports races on its standard error.
func RaceProgram(tb testing.TB, name string) string {
	tb.Helper()
	info, known := debug.ReadBuildInfo()
	race := known && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	return built(tb, target{source: "cmd/" + name, race: race})
}

// The images that a ReleasedProgram knows. No registry has them.
const (
	agentImage    = "registry.example.com/npu/npu-agent:v1.0.0@sha256:" + someDigest + someDigest
	RendererImage = "registry.example.com/npu/npu-render:v1.0.0@sha256:" + someDigest + "fedcba9876543210fedcba9876543210"
	someDigest    = "0123456789abcdef0123456789abcdef"
)

// ReleasedProgram is Program, linked to know its images as "make release" does.
func ReleasedProgram(tb testing.TB, name string) string {
	tb.Helper()
	return built(tb, target{source: "cmd/" + name, released: true})
}

func built(tb testing.TB, program target) string {
	tb.Helper()
	Integration(tb)
	once, _ := builds.LoadOrStore(program, sync.OnceValues(program.build))
	return Value(once.(func() (string, error))())(tb)
}

func (program target) build() (string, error) {
	name, race, ldflags := filepath.Base(program.source), program.race, "-ldflags=-w"
	if errRoot != nil {
		return "", errRoot
	}
	dir, cgo := filepath.Join(root, "bin", "test"), "CGO_ENABLED=0"
	if race {
		dir, cgo = filepath.Join(dir, "race"), "CGO_ENABLED=1"
	}
	if program.released {
		const set = " -X " + Module + "/internal/ourimage."
		dir, ldflags = filepath.Join(dir, "released"), ldflags+set+"Agent="+agentImage+set+"Renderer="+RendererImage
	}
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
	cmd := exec.Command("go", "build", "-buildvcs=false", "-trimpath", ldflags, "-race="+strconv.FormatBool(race),
		"-tags=kustomize_disable_go_plugin_support", "-o", path, "./"+program.source)
	cmd.Dir = root
	cmd.Env = append(slices.Clone(startEnv), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", name, err, out)
	}
	return path, nil
}
