package fn_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

var update = flag.Bool("update", false, "write the expected files in testdata; read them before you commit")

const (
	testdata = "../testdata"
	header   = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata: {name: cluster}\n"
)

// The tests keep little and allocate much. At its usual pace the collector takes a third of their time.
func TestMain(m *testing.M) {
	debug.SetGCPercent(1000)
	debug.SetMemoryLimit(512 << 20)
	m.Run()
}

// fewerIfShort cuts a number of tries to a fifth under -short.
func fewerIfShort(count int) int {
	if testing.Short() {
		return max(count/5, 1)
	}
	return count
}

func read(tb testing.TB, path ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func renderText(text string) fn.Result {
	return fn.Render(policy.Decode("policy.yaml", []byte(text)), nil)
}

// mustRender renders a policy whose spec is given in flow style, without its braces.
func mustRender(tb testing.TB, spec string) fn.Result {
	tb.Helper()
	result := renderText(header + "spec: {" + spec + "}")
	if result.Findings.HasErrors() {
		tb.Fatalf("spec {%s}:\n%s", spec, findingsText(result))
	}
	return result
}

func stream(tb testing.TB, result fn.Result) string {
	tb.Helper()
	var out bytes.Buffer
	if err := result.WriteStream(&out); err != nil {
		tb.Fatal(err)
	}
	return out.String()
}

func findingsText(result fn.Result) string {
	var out strings.Builder
	for _, f := range result.Findings {
		out.WriteString(f.String() + "\n")
	}
	return out.String()
}

func id(o fn.Object) string { return o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/") }

func byID(result fn.Result) map[string]fn.Object {
	objects := map[string]fn.Object{}
	for _, o := range result.Objects {
		objects[id(o)] = o
	}
	return objects
}

func decode[T any](tb testing.TB, data []byte) T {
	tb.Helper()
	var value T
	if err := yaml.Unmarshal(data, &value); err != nil {
		tb.Fatal(err)
	}
	return value
}

func isWorkload(o fn.Object) bool { return o.Kind == "DaemonSet" || o.Kind == "Deployment" }

// podOf reads either kind of workload, which agree on their selector and template.
func podOf(tb testing.TB, o fn.Object) corev1.PodSpec {
	return decode[appsv1.DaemonSet](tb, o.YAML).Spec.Template.Spec
}

func containerOf(tb testing.TB, o fn.Object, name string) corev1.Container {
	tb.Helper()
	pod := podOf(tb, o)
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		if container.Name == name {
			return container
		}
	}
	tb.Fatalf("%s has no container %s", id(o), name)
	return corev1.Container{}
}

// onlyContainer returns the one container of a pod, apart from its init containers.
func onlyContainer(tb testing.TB, o fn.Object) corev1.Container {
	tb.Helper()
	containers := podOf(tb, o).Containers
	if len(containers) != 1 {
		tb.Fatalf("%s has %d containers", id(o), len(containers))
	}
	return containers[0]
}

// expect compares text with a file. Empty text is a file that does not exist.
func expect(t *testing.T, file, text string) {
	t.Helper()
	want, _ := os.ReadFile(file)
	switch {
	case string(want) == text:
	case !*update:
		t.Errorf("%s is not what is rendered; if the change is meant, run `go test ./fn -update`:\n%s",
			file, udiff.Unified("expected", "rendered", string(want), text))
	case text == "":
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	default:
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func caseDirs(tb testing.TB, group string) []string {
	tb.Helper()
	dirs, err := filepath.Glob(filepath.Join(testdata, group, "*"))
	if err != nil || len(dirs) == 0 {
		tb.Fatalf("no cases in %s: %v", group, err)
	}
	return dirs
}
