package fn_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// A live workload cannot change its selector, a renamed object is pruned, and a pool
// whose hash changes shows as drifted. So identities.txt only ever gains lines:
// -update adds the new ones and never removes one.
func TestReleasedNamesSelectorsAndPoolHashesStayAsTheyAre(t *testing.T) {
	var now []string
	for _, file := range []string{"newest.yaml", "oldest.yaml"} {
		result := renderText(string(read(t, testdata, "released", file)))
		if result.Findings.HasErrors() {
			t.Fatalf("a released policy no longer renders:\n%s", findingsText(result))
		}
		for _, o := range result.Objects {
			line := id(o)
			if isWorkload(o) {
				line += " selects " + labels.Set(decode[appsv1.DaemonSet](t, o.YAML).Spec.Selector.MatchLabels).String()
			}
			now = append(now, line)
		}
		for _, pool := range result.Agent.Pools {
			now = append(now, fmt.Sprintf("pool %s hashes to %s", pool.Name, pool.Hash))
		}
	}
	file := filepath.Join(testdata, "released", "identities.txt")
	released := strings.FieldsFunc(string(read(t, file)), func(r rune) bool { return r == '\n' })
	for _, line := range released {
		if !slices.Contains(now, line) {
			t.Errorf("released, and no longer rendered: %s", line)
		}
	}
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, now))))
	expect(t, file, strings.Join(all, "\n")+"\n")
}
