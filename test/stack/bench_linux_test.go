package stack

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkRender compares the CPU time of whole processes, run in turn, with that of
// plain kustomize building the same objects from a file. The targets are 0.15 for
// render, 1.35 for kustomize with the plugin, and 50 MiB for render's peak memory.
func BenchmarkRender(b *testing.B) {
	policy := []byte(header + "spec: {driver: {version: 25.5.0}}\n")
	env := installPlugin(b)
	commands := []*exec.Cmd{
		kustomize(b, env, "resources", npuRender(b, string(policy), "render", "-")),
		exec.Command(testtool.Program(b, "npu-render"), "render", "-"),
		kustomize(b, env, "generators", policy),
	}
	seconds := make([][]float64, len(commands))
	for b.Loop() {
		for i, model := range commands {
			command := exec.Command(model.Path, model.Args[1:]...)
			command.Env = env
			output(b, command, string(policy))
			seconds[i] = append(seconds[i], (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds())
		}
	}
	b.ReportMetric(median(seconds[1])/median(seconds[0]), "render/kustomize")
	b.ReportMetric(median(seconds[2])/median(seconds[0]), "plugin/kustomize")
	b.ReportMetric(median(seconds[1])*1000, "render-cpu-ms")
	b.ReportMetric(peakMiB(b, commands[1], policy), "render-MiB")
}

// peakMiB reads the peak from /proc while the program waits to write its output,
// which it has whole by then. The figure in a child's rusage would start at ours.
func peakMiB(b *testing.B, model *exec.Cmd, stdin []byte) float64 {
	command := exec.Command(model.Path, model.Args[1:]...)
	command.Stdin = strings.NewReader(string(stdin))
	out := must(command.StdoutPipe())(b)
	must(0, command.Start())(b)
	defer func() { _, _ = command.Process.Kill(), command.Wait() }()
	must(out.Read(make([]byte, 1)))(b)
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/"+strconv.Itoa(command.Process.Pid)+"/status"))(b)), "VmHWM:")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64))(b) / 1024
}
