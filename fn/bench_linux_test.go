package fn_test

import (
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// growing gives, for each thing that a policy can have many of, a count and a spec with that many.
var growing = []struct {
	name  string
	count int
	spec  func(count int) string
}{
	{"pools", 20, func(count int) string {
		const pool = "{name: p%d, nodeSelector: {example.com/rack: r%[1]d}, chip: 910B, devices: 8, devicePlugin: {flags: {hotReset: 0}}}"
		return "pools: [" + repeated(count, pool) + "]"
	}},
	{"patches", 20, func(count int) string {
		return "patches: [" + repeated(count, "{target: {kind: DaemonSet}, patch: 'metadata: {annotations: {a%d: b}}'}") + "]"
	}},
	{"tolerations", 1500, func(count int) string {
		return "nodeD: {tolerations: [" + repeated(count, "{key: k%d, operator: Exists}") + "]}"
	}},
	{"variables", 1000, func(count int) string {
		env := "nodeD: {env: [" + repeated(count, "{name: V%d}") + "]}"
		return env + ", pools: [{name: a, chip: 910B, " + env + "}]"
	}},
}

// cpuTime is this process's, so far.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkTenfold compares ten times a count with that count. The target for both ratios is at most 12.
func BenchmarkTenfold(b *testing.B) {
	for _, grown := range growing {
		b.Run(grown.name, func(b *testing.B) {
			compareTenfold(b, grown.count, func(count int) {
				stream(b, mustRender(b, "driver: {version: 25.5.0}, "+grown.spec(count)))
			})
		})
	}
	// The larger file is near the limits of one input.
	b.Run("workloads in a file", func(b *testing.B) {
		compareTenfold(b, 100, checkingFiles(b, func(count int) (files, jobs int) { return 1, count }))
	})
	b.Run("workloads", func(b *testing.B) {
		compareTenfold(b, 1000, checkingFiles(b, func(count int) (files, jobs int) { return count / 500, 500 }))
	})
}

// checkingFiles returns work that checks workloads of four kinds, one of them faulty, in as many files as divide says.
func checkingFiles(b *testing.B, divide func(count int) (files, jobsInEach int)) func(count int) {
	check := checkerFor(b, trainPool)
	four := strings.Join([]string{edited(soundPod, "volcano", "other"), soundDeployment, soundVolcanoJob, soundAscendJob, ""}, "\n---\n")
	return func(count int) {
		files, jobs := divide(count)
		for range files {
			if findings := check(strings.Repeat(four, jobs/4)); len(findings) != jobs/4 {
				b.Fatalf("%d findings for %d workloads", len(findings), jobs)
			}
		}
	}
}

func compareTenfold(b *testing.B, count int, work func(count int)) {
	var spent [2]time.Duration
	var allocated [2]uint64
	for b.Loop() {
		for i, count := range []int{count, 10 * count} {
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			start := cpuTime(b)
			work(count)
			spent[i] += cpuTime(b) - start
			runtime.ReadMemStats(&after)
			allocated[i] += after.TotalAlloc - before.TotalAlloc
		}
	}
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "cpu-ratio")
	b.ReportMetric(float64(allocated[1])/float64(allocated[0]), "memory-ratio")
}
