package stack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkRender compares the CPU time of whole processes, run in turn, with that of
// plain kustomize building the same objects from a file. The targets are 0.10 for
// render, 1.20 for kustomize with the plugin, and 50 MiB for render's peak memory.
func BenchmarkRender(b *testing.B) {
	policy := []byte(header + "spec: {driver: {version: 25.5.0}}\n")
	env := installPlugin(b)
	commands := []*exec.Cmd{
		kustomize(b, env, "resources", npuRender(b, string(policy), "render", "-")),
		exec.Command(testtool.Program(b, "npu-render"), "render", "-"),
		kustomize(b, env, "generators", policy),
	}
	seconds := cpuSeconds(b, commands, env, policy)
	b.ReportMetric(seconds[1]/seconds[0], "render/kustomize")
	b.ReportMetric(seconds[2]/seconds[0], "plugin/kustomize")
	b.ReportMetric(seconds[1]*1000, "render-cpu-ms")
	b.ReportMetric(peakMiB(b, commands[1], policy), "render-MiB")
}

// BenchmarkPatches compares rendering 20 pools with 10 patches on every DaemonSet with
// kustomize applying those patches to the same objects. The target is 0.25.
func BenchmarkPatches(b *testing.B) {
	var pools, patches []string
	for i := range 20 {
		pools = append(pools, fmt.Sprintf("{name: p%d, nodeSelector: {rack: r%[1]d}}", i))
	}
	for i := range 10 {
		const patch = "{target: {kind: DaemonSet}, patch: '{kind: DaemonSet, metadata: {name: any, annotations: {a%d: b}}}'}"
		patches = append(patches, fmt.Sprintf(patch, i))
	}
	unpatched := header + "spec:\n  driver: {version: 25.5.0}\n  pools: [" + strings.Join(pools, ", ") + "]\n"
	patchList := "patches: [" + strings.Join(patches, ", ") + "]\n"

	dir := b.TempDir()
	testtool.Must(b, os.WriteFile(filepath.Join(dir, "stack.yaml"), npuRender(b, unpatched, "render", "-"), 0o644))
	testtool.Must(b, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte("resources: [stack.yaml]\n"+patchList), 0o644))
	seconds := cpuSeconds(b, []*exec.Cmd{
		exec.Command(testtool.Require(b, "kustomize"), "build", dir),
		exec.Command(testtool.Program(b, "npu-render"), "render", "-"),
	}, nil, []byte(unpatched+"  "+patchList))
	b.ReportMetric(seconds[1]/seconds[0], "render/kustomize")
}

// cpuSeconds runs the commands in turn, and returns the median user and system time of each.
func cpuSeconds(b *testing.B, commands []*exec.Cmd, env []string, stdin []byte) []float64 {
	runs := make([][]float64, len(commands))
	for b.Loop() {
		for i, model := range commands {
			command := exec.Command(model.Path, model.Args[1:]...)
			command.Env = env
			output(b, command, string(stdin))
			runs[i] = append(runs[i], (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds())
		}
	}
	medians := make([]float64, len(runs))
	for i := range runs {
		medians[i] = median(runs[i])
	}
	return medians
}

// peakMiB reads the peak from /proc while the program waits to write its output,
// which it has whole by then. The figure in a child's rusage would start at ours.
func peakMiB(b *testing.B, model *exec.Cmd, stdin []byte) float64 {
	command := exec.Command(model.Path, model.Args[1:]...)
	command.Stdin = strings.NewReader(string(stdin))
	out := testtool.Value(command.StdoutPipe())(b)
	testtool.Must(b, command.Start())
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	testtool.Value(out.Read(make([]byte, 1)))(b)
	_, rest, _ := strings.Cut(testtool.ReadFile(b, "/proc/"+strconv.Itoa(command.Process.Pid)+"/status"), "VmHWM:")
	return testtool.Value(strconv.ParseFloat(strings.Fields(rest)[0], 64))(b) / 1024
}
