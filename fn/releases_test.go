package fn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/internal/release"
)

var programs = map[string]*release.Program{
	"ascend-device-plugin": release.DevicePlugin, "noded": release.NodeD, "npu-exporter": release.Exporter,
	"clusterd": release.ClusterD, "ascend-operator-manager": release.Operator, "resilience-controller": release.ResilienceController,
	"volcano-scheduler": release.Scheduler, "volcano-controllers": release.Controllers, "volcano-admission": release.Webhook,
	"infer-operator-manager": release.InferOperator, "rdma-shared-dp-ds": release.RDMADevicePlugin,
}

const optionalPrograms = "inferOperator: {managed: true}, rdmaDevicePlugin: {managed: true}"

func TestEveryRenderedFlagIsOneThatItsReleaseDefines(t *testing.T) {
	t.Parallel()
	for _, name := range release.Names() {
		for _, volcano := range []string{"v1.7.0", "v1.9.0", "v1.12.0", "v1.15.0"} {
			tag := "{imageSpec: {tag: " + volcano + "-" + name + "}}"
			result := mustRender(t, fmt.Sprintf("release: %s, driver: {managed: false}, vcscheduler: %s, vccontroller: %[2]s, "+
				"volcano: {version: %s, admission: {enabled: true}}, %s", name, tag, volcano, optionalPrograms))
			checked := 0
			for _, o := range result.Objects {
				program := programs[o.Name]
				if program == nil || !isWorkload(o) {
					continue
				}
				main := onlyContainer(t, o)
				version, volcanoVersion := release.InTag(main.Image[strings.LastIndex(main.Image, ":")+1:])
				if program.Volcano {
					version = volcanoVersion
				}
				for _, arg := range main.Args {
					flagName, value, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
					if flag, defined := program.At(*version).Find(flagName); !defined || flag.Check(value) != nil {
						t.Errorf("%s would exit on %s", main.Image, arg)
					}
				}
				_, served := program.At(*version).Find("enable-healthz")
				if probed := main.LivenessProbe != nil; served != probed {
					t.Errorf("%s: health port %t, liveness probe %v", main.Image, served, main.LivenessProbe)
				}
				checked++
			}
			if checked != len(programs) {
				t.Errorf("%s with Volcano %s: checked %d of %d programs", name, volcano, checked, len(programs))
			}
		}
	}
}

func TestTheTablesHoldExactlyWhatEachReleaseDefines(t *testing.T) {
	t.Parallel()
	rendered := map[string]fn.Result{}
	for line := range strings.Lines(string(read(t, testdata, "releases", "flags.txt"))) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		name, binary, want := fields[0], fields[1], fields[2:]
		if _, done := rendered[name]; !done {
			rendered[name] = mustRender(t, optionalPrograms+", driver: {managed: false}, release: "+name)
		}
		if binary == "plugin" {
			config := decode[corev1.ConfigMap](t, byID(rendered[name])["ConfigMap volcano-system/volcano-scheduler-configmap"].YAML)
			if !strings.Contains(config.Data["volcano-scheduler.conf"], "name: "+want[0]+"\n") {
				t.Errorf("%s: the scheduler's configuration lacks %s", name, want[0])
			}
			continue
		}
		objects := rendered[name].Objects
		i := slices.IndexFunc(objects, func(o fn.Object) bool { return isWorkload(o) && onlyContainer(t, o).Command[0] == binary })
		if i < 0 {
			t.Fatalf("%s: nothing runs %s", name, binary)
		}
		version, _ := release.Parse(name)
		var have []string
		for _, flag := range programs[objects[i].Name].At(version) {
			if flag.Bool {
				flag.Name += "?"
			}
			have = append(have, flag.Name)
		}
		slices.Sort(have)
		slices.Sort(want)
		if !slices.Equal(have, want) {
			t.Errorf("%s %s:\n have %v\n want %v", binary, name, have, want)
		}
	}
	if len(rendered) == 0 {
		t.Error("the list is empty")
	}
}

func TestAComponentsOwnTagWinsOverTheRelease(t *testing.T) {
	t.Parallel()
	objects := byID(mustRender(t, "release: v26.1.0, driver: {managed: false}, "+
		"nodeD: {imageSpec: {repository: 'r.example.com/noded:v7.2.RC1.SPC2-openeuler24.03'}}"))
	for name, want := range map[string]bool{"DaemonSet mindx-dl/noded": false, "DaemonSet npu-exporter/npu-exporter": true} {
		if has := slices.Contains(onlyContainer(t, objects[name]).Args, "-enable-healthz=true"); has != want {
			t.Errorf("%s: health flag %t, want %t", name, has, want)
		}
	}
}
