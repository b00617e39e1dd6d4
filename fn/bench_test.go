package fn_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

func fleet(pools int) string {
	list := make([]string, pools)
	for i := range list {
		list[i] = fmt.Sprintf("{name: p%d, nodeSelector: {example.com/rack: r%[1]d}, chip: 910B, devices: 8, "+
			"devicePlugin: {flags: {hotReset: 0}}}", i)
	}
	return "driver: {version: 25.5.0}, pools: [" + strings.Join(list, ", ") + "]"
}

// BenchmarkPools compares 200 pools with 20. The target for both ratios is at most 12.
func BenchmarkPools(b *testing.B) {
	var elapsed [2]time.Duration
	var allocated [2]uint64
	for b.Loop() {
		for i, pools := range []int{20, 200} {
			spec := fleet(pools)
			var before, after runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&before)
			start := time.Now()
			stream(b, mustRender(b, spec))
			elapsed[i] += time.Since(start)
			runtime.ReadMemStats(&after)
			allocated[i] += after.TotalAlloc - before.TotalAlloc
		}
	}
	b.ReportMetric(float64(elapsed[1])/float64(elapsed[0]), "time-200/20")
	b.ReportMetric(float64(allocated[1])/float64(allocated[0]), "memory-200/20")
}
