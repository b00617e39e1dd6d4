package build_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// The rows borrow the names, and so the roles and policy sections, of two node components. A policy must ask for the first.
const (
	sensor = catalog.RDMADevicePlugin
	other  = catalog.MindIOTFT
)

func sensorRow() *build.Row {
	return &build.Row{
		Name: sensor, Base: "sensor", PoolConfigMaps: []string{"sensor"},
		Section: func(s *policy.Spec) build.Section {
			section := build.WorkloadSection(s.RDMADevicePlugin, s.RDMADevicePlugin.Child)
			section.Flags = s.RDMADevicePlugin.Flags
			return section
		},
		Workloads: []build.Workload{
			{Container: "sensor", Dialect: build.Unknown, Configure: func(in build.Input, draft *build.Draft, _ *finding.Collector) {
				object.Find[*corev1.ConfigMap](draft.Objects()).Data["pool"] = in.Pool.Name
			}},
			{Container: "relay"},
			{Container: "calibrate"},
		},
	}
}

func otherRow() *build.Row {
	return &build.Row{
		Name: other, Base: "mindio-tft", Workloads: []build.Workload{{Container: "mindio-tft", Dialect: build.FlagsOf(release.SetupMindIO)}},
		Section: func(s *policy.Spec) build.Section { return build.WorkloadSection(s.MindIOTFT, s.MindIOTFT) },
	}
}

// built is a stack's objects by kind and name, and its findings as "Code field".
type built struct {
	objects  map[string]object.Object
	findings []string
}

func (b built) pod(t *testing.T, name string) *corev1.PodSpec {
	t.Helper()
	workload, found := kinds.WorkloadOf(b.objects[name])
	if !found {
		t.Fatalf("%s is not among %v", name, slices.Sorted(maps.Keys(b.objects)))
	}
	return &workload.Template.Spec
}

func buildRows(t *testing.T, spec string, rows ...*build.Row) built {
	t.Helper()
	doc := policy.Decode("", []byte("{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, spec: {"+spec+"}}"))
	if problems := doc.Report(nil); len(problems) > 0 {
		t.Fatal(problems)
	}
	table := build.Table{
		Rows: rows, OurImage: policy.Image{Registry: "example.com"}, GateTaint: node.DefaultGateTaint,
		PreparedHost: build.PreparedHost{In: func(*policy.Spec) bool { return false }},
		NeverSelects: func(string, string, build.Input) string { return "" },
		Check:        func(build.View, *finding.Collector) {},
		LoadBase: func(name string) []object.Object {
			if name == "sensor" {
				return loadSensor(t)
			}
			return object.Load(name)
		},
	}
	var found finding.Collector
	result := built{objects: map[string]object.Object{}}
	for _, o := range table.Build(doc, pool.Resolve(&doc.Policy.Spec), &found).Objects {
		result.objects[kinds.IDOf(o).Kind+" "+o.GetName()] = o
	}
	for _, f := range found.List {
		result.findings = append(result.findings, string(f.Code)+" "+f.Field)
	}
	return result
}

func loadSensor(t *testing.T) []object.Object {
	text, err := os.ReadFile("testdata/sensor.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var objects []object.Object
	for document := range bytes.SplitSeq(text, []byte("\n---\n")) {
		data, syntaxErr := yaml.YAMLToJSON(document)
		o, err := object.FromJSON(data)
		if err := errors.Join(syntaxErr, err); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, o)
	}
	return objects
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestEachPoolGetsEveryWorkloadAndItsOwnConfigMap(t *testing.T) {
	b := buildRows(t, "rdmaDevicePlugin: {managed: true}, pools: [{name: a, chip: 310P}]", sensorRow())
	expect(t, "findings", b.findings, nil)
	expect(t, "objects", slices.Sorted(maps.Keys(b.objects)), []string{
		"ConfigMap sensor", "ConfigMap sensor-a", "ConfigMap sensor-shared",
		"DaemonSet sensor", "DaemonSet sensor-a", "DaemonSet sensor-relay", "DaemonSet sensor-relay-a",
		"Job sensor-calibrate", "Job sensor-calibrate-a", "Namespace npu-system",
	})
	configMap := b.objects["ConfigMap sensor-a"].(*corev1.ConfigMap)
	expect(t, "the pool's ConfigMap", []string{configMap.Data["pool"], configMap.Labels[node.LabelPool]}, []string{"a", "a"})
	expect(t, "the volume", b.pod(t, "DaemonSet sensor-a").Volumes[0].ConfigMap.Name, "sensor-a")
	expect(t, "envFrom", b.pod(t, "DaemonSet sensor-relay-a").Containers[0].EnvFrom[0].ConfigMapRef.Name, "sensor-a")
	expect(t, "the Job's nodes", b.pod(t, "Job sensor-calibrate-a").NodeSelector, map[string]string{node.LabelPool: "a"})
}

func TestOnlyTheMainWorkloadTakesTheSettingsOfItsProgram(t *testing.T) {
	b := buildRows(t, "rdmaDevicePlugin: {managed: true, flags: {any: '1'}, imageSpec: {tag: '2'}, priorityClassName: high}", sensorRow())
	expect(t, "findings", b.findings, nil)
	for name, want := range map[string]string{
		"DaemonSet sensor":       "example.com/sensor:2 [--any=1] high probed:true",
		"DaemonSet sensor-relay": "example.com/relay:1 [] high probed:false",
		"Job sensor-calibrate":   "example.com/sensor:2 [] high probed:false",
	} {
		pod := b.pod(t, name)
		c := pod.Containers[0]
		expect(t, name, fmt.Sprintf("%s %v %s probed:%t", c.Image, c.Args, pod.PriorityClassName, c.LivenessProbe != nil), want)
	}
}

func TestAWorkloadWithASectionOfItsOwnCanBeSwitchedOff(t *testing.T) {
	row := sensorRow()
	row.Workloads[1].Section, row.Workloads[1].Path = otherRow().Section, "mindiotft"
	on := buildRows(t, "rdmaDevicePlugin: {managed: true}, mindiotft: {imageSpec: {tag: '3'}}", row)
	expect(t, "the image", on.pod(t, "DaemonSet sensor-relay").Containers[0].Image, "example.com/relay:3")

	off := buildRows(t, "rdmaDevicePlugin: {managed: true}, mindiotft: {managed: false, imageSpec: {tag: '3'}}", row)
	expect(t, "rendered", off.objects["DaemonSet sensor-relay"] != nil, false)
	expect(t, "findings", off.findings, []string{"SectionOff spec.mindiotft"})
}

func TestAnOptInRowAndARowWhoseGroupIsOffRenderNothing(t *testing.T) {
	grouped := otherRow()
	grouped.Group = &build.Group{On: func(*policy.Spec) bool { return false }}
	b := buildRows(t, "rdmaDevicePlugin: {priorityClassName: high}", sensorRow(), grouped)
	expect(t, "objects", len(b.objects), 0)
	expect(t, "findings", b.findings, []string{"SectionOff spec.rdmaDevicePlugin"})
}

func TestRequirementsAndConflictsAreCheckedPoolByPool(t *testing.T) {
	const spec = `pools: [
		{name: both, chip: 310P, rdmaDevicePlugin: {managed: true}},
		{name: only-sensor, chip: 910B, rdmaDevicePlugin: {managed: true}, mindiotft: {managed: false}}]`
	requires, conflicts := sensorRow(), sensorRow()
	requires.Requires = []build.Requirement{{Component: other}}
	conflicts.Conflicts = []build.Conflict{{Component: other}}
	expect(t, "required", buildRows(t, spec, requires, otherRow()).findings, []string{"MissingDependency spec.pools[1].mindiotft.managed"})
	expect(t, "in conflict", buildRows(t, spec, conflicts, otherRow()).findings,
		[]string{"PluginConflict spec.pools[0].rdmaDevicePlugin.managed"})
}
