package fn_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/release"
)

var programs = map[string]*release.Program{
	"ascend-device-plugin": release.DevicePlugin, "noded": release.NodeD, "npu-exporter": release.Exporter,
	"clusterd": release.ClusterD, "ascend-operator-manager": release.Operator, "resilience-controller": release.ResilienceController,
	"volcano-scheduler": release.Scheduler, "volcano-controllers": release.Controllers,
}

func TestEveryRenderedFlagIsOneThatItsReleaseDefines(t *testing.T) {
	for _, name := range release.Names() {
		for _, volcano := range []string{"v1.7.0", "v1.9.0", "v1.12.0"} {
			result := mustRender(t, fmt.Sprintf("release: %s, driver: {managed: false}, vcscheduler: {imageSpec: {tag: %[2]s-%[1]s}}, vccontroller: {imageSpec: {tag: %[2]s-%[1]s}}", name, volcano))
			checked := 0
			for _, o := range result.Objects {
				program := programs[o.Name]
				if program == nil || !isWorkload(o) {
					continue
				}
				main := podOf(t, o).Containers[0]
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
				if served := program.Volcano || name == "v26.1.0" && program != release.ResilienceController; served != (main.LivenessProbe != nil) {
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

// The list is someone else's reading of the vendor's sources, and is not part of the project.
func TestTheFlagTablesAgreeWithAnIndependentList(t *testing.T) {
	data, err := os.ReadFile("../../shared/reference/releases.json")
	if err != nil {
		t.Skipf("no independent list: %v", err)
	}
	var listed map[string]map[string]json.RawMessage
	if err := json.Unmarshal(data, &listed); err != nil || len(listed) == 0 {
		t.Fatalf("reading the list: %v", err)
	}
	for name, entries := range listed {
		version, _ := release.Parse(name)
		rendered := mustRender(t, "driver: {managed: false}, release: "+name)
		for _, o := range rendered.Objects {
			program := programs[o.Name]
			if program == nil || !isWorkload(o) || entries[program.Binary] == nil {
				continue
			}
			want := decode[struct {
				Flags  map[string]string `json:"flags"`
				Binary string            `json:"binary"`
			}](t, entries[program.Binary])
			flags := program.At(version)
			if ours, theirs := slices.Sorted(slices.Values(flags.Names())), slices.Sorted(maps.Keys(want.Flags)); !slices.Equal(ours, theirs) {
				t.Errorf("%s %s:\n have %v\n want %v", program.Binary, name, ours, theirs)
			}
			for _, flag := range flags {
				if flag.Bool != (want.Flags[flag.Name] == "bool") {
					t.Errorf("%s %s: %s has the type %s", program.Binary, name, flag.Name, want.Flags[flag.Name])
				}
			}
			if command := podOf(t, o).Containers[0].Command; command[0] != want.Binary {
				t.Errorf("%s %s: command %v, want %s", program.Binary, name, command, want.Binary)
			}
		}
		config := decode[corev1.ConfigMap](t, byID(rendered)["ConfigMap volcano-system/volcano-scheduler-configmap"].YAML)
		for _, arch := range []string{"x86_64", "aarch64"} {
			if plugin := strings.Replace(decode[string](t, entries["volcanoPlugin"]), "<arch>", arch, 1); !strings.Contains(config.Data["volcano-scheduler.conf"], "name: "+plugin+"\n") {
				t.Errorf("%s: the scheduler's configuration lacks %s", name, plugin)
			}
		}
	}
}

func TestAComponentsOwnTagWinsOverTheRelease(t *testing.T) {
	objects := byID(mustRender(t, "release: v26.1.0, driver: {managed: false}, nodeD: {imageSpec: {repository: 'r.example.com/noded:v7.2.RC1.SPC2-openeuler24.03'}}"))
	for name, want := range map[string]bool{"DaemonSet mindx-dl/noded": false, "DaemonSet npu-exporter/npu-exporter": true} {
		if has := slices.Contains(podOf(t, objects[name]).Containers[0].Args, "-enable-healthz=true"); has != want {
			t.Errorf("%s: health flag %t, want %t", name, has, want)
		}
	}
}
