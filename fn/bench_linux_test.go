package fn_test

import (
	"runtime"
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
			var spent [2]time.Duration
			var allocated [2]uint64
			for b.Loop() {
				for i, count := range []int{grown.count, 10 * grown.count} {
					spec := "driver: {version: 25.5.0}, " + grown.spec(count)
					var before, after runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&before)
					start := cpuTime(b)
					stream(b, mustRender(b, spec))
					spent[i] += cpuTime(b) - start
					runtime.ReadMemStats(&after)
					allocated[i] += after.TotalAlloc - before.TotalAlloc
				}
			}
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "cpu-ratio")
			b.ReportMetric(float64(allocated[1])/float64(allocated[0]), "memory-ratio")
		})
	}
}
