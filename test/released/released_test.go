// Package released guards what users rely on. Each test lists the present state of
// one kind of promise, and fails if a line of its file in testdata/released is gone.
package released

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

var update = flag.Bool("update", false, "add what is new to the lists in testdata/released")

// keeps checks a list against the present state. Not even -update removes a line.
func keeps(t *testing.T, name string, now []string) {
	t.Helper()
	file := testtool.Root(t, "testdata", "released", name)
	released := strings.FieldsFunc(testtool.ReadFile(t, file), func(r rune) bool { return r == '\n' })
	for _, line := range released {
		if !slices.Contains(now, line) {
			t.Errorf("released, and now gone or changed: %s", line)
		}
	}
	added := slices.DeleteFunc(slices.Clone(now), func(line string) bool { return slices.Contains(released, line) })
	if len(added) == 0 {
		return
	}
	if !*update {
		t.Fatalf("new, and promised from the next release on; if that is meant, run `go test ./test/released -update`:\n%s",
			strings.Join(added, "\n"))
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, added))))
	testtool.Must(t, os.WriteFile(file, []byte(strings.Join(all, "\n")+"\n"), 0o644))
}
