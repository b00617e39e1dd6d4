// Package released guards what users rely on. Each test lists the present state of
// one kind of promise, and fails if a line of its file in testdata/released is gone.
package released

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

var update = flag.Bool("update", false, "add what is new to the lists in testdata/released")

func read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testtool.Root(t, "testdata", "released", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// keeps checks a list against the present state. Not even -update removes a line.
func keeps(t *testing.T, name string, now []string) {
	t.Helper()
	released := strings.FieldsFunc(string(read(t, name)), func(r rune) bool { return r == '\n' })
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
	if err := os.WriteFile(testtool.Root(t, "testdata", "released", name), []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

// A live workload cannot change its selector, a renamed object is pruned, and a pool
// whose hash changes shows as drifted.
func TestRenderedNamesSelectorsAndPoolHashesStay(t *testing.T) {
	var now []string
	for _, file := range []string{"newest.yaml", "oldest.yaml"} {
		result := fn.Render(policy.Decode(file, read(t, file)), nil)
		if result.Findings.HasErrors() {
			t.Fatalf("a released policy no longer renders: %v", result.Findings)
		}
		for _, o := range result.Objects {
			line := o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
			if o.Kind == "DaemonSet" || o.Kind == "Deployment" {
				var workload appsv1.DaemonSet
				if err := yaml.Unmarshal(o.YAML, &workload); err != nil {
					t.Fatal(err)
				}
				line += " selects " + labels.Set(workload.Spec.Selector.MatchLabels).String()
			}
			now = append(now, line)
		}
		for _, pool := range result.Agent.Pools {
			now = append(now, fmt.Sprintf("pool %s hashes to %s", pool.Name, pool.Hash))
		}
	}
	keeps(t, "identities.txt", now)
}

func TestPolicyFieldsTheirDefaultsAndFindingCodesStay(t *testing.T) {
	var now []string
	for _, info := range policy.Codes() {
		now = append(now, "code "+string(info.Code))
	}
	root := reflect.TypeFor[policy.NPUClusterPolicy]()
	// An embedded struct goes by the name that it is embedded under, which can be an alias.
	var walk func(t reflect.Type, embeddedAs string)
	walk = func(t reflect.Type, embeddedAs string) {
		for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || t.PkgPath() != root.PkgPath() {
			return
		}
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				line := fmt.Sprintf("field %s.%s", cmp.Or(embeddedAs, t.Name()), name)
				now = append(now, strings.TrimSuffix(line+" = "+f.Tag.Get("default"), " = "))
				// The first release refused these two sections when they were on, and so listed their fields without defaults.
				if wasRefused := strings.HasPrefix(t.Name(), "DRA") || strings.HasPrefix(t.Name(), "VNPU"); wasRefused {
					now = append(now, line)
				}
				for value := range strings.FieldsFuncSeq(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
					now = append(now, line+" takes "+value)
				}
			}
			if f.Anonymous {
				walk(f.Type, f.Name)
			} else {
				walk(f.Type, "")
			}
		}
	}
	walk(root, "")
	keeps(t, "policy.txt", now)
}
