package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

const good = `apiVersion: npu.openfuyao.com/v1
kind: NPUAgentConfig
namespace: npu-system
nodeLabels: true
gate: startup
gateTaint: npu.openfuyao.com/not-ready
pools:
- name: default
  hash: abc
  kubeletRoot: /var/lib/kubelet
  driverPath: /usr/local/Ascend/driver
`

const another = good + "- name: a\n  kubeletRoot: /k\n  driverPath: /d\n"

func TestABadConfigurationNamesTheField(t *testing.T) {
	change := func(old, with string) string { return strings.Replace(good, old, with, 1) }
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{"pools: [", "line 1"},
		{good + "---\n" + good, "more than one"},
		{good + "gate: none\n", `"gate" already set`},
		{good + "gait: none\n", `unknown field "gait"`},
		{good + "  device: 8\n", `unknown field "pools[0].device"`},
		{change("gateTaint", "gatetaint"), `unknown field "gatetaint"`},
		{good + "  devices: eight\n", "pools.devices"},
		{good + "  driverVersion: 25.5\n", "pools.driverVersion"},
		{change("/v1", "/v2"), "apiVersion: Unsupported"},
		{change("NPUAgentConfig", "NPUClusterPolicy"), "kind: Unsupported"},
		{change("npu-system", "NPU"), "namespace: Invalid"},
		{change("startup", "always"), `gate: Unsupported value: "always"`},
		{change("/not-ready", "/not ready"), "gateTaint: Invalid"},
		{change("name: default", "name: a"), "pools: Required"},
		{change("/var/lib/kubelet", "kubelet"), "pools[0].kubeletRoot: Invalid"},
		{good + "- name: default\n", "pools[1].name: Duplicate"},
		{good + "- name: a\n", "pools[1].driverPath: Required"},
		{good + "  devices: -1\n", "pools[0].devices: Invalid"},
		{good + "  shareCount: -1\n", "pools[0].shareCount: Invalid"},
		{good + "  chip: 910b\n", "pools[0].chip: Unsupported"},
		{good + "  acceleratorType: a b\n", "pools[0].acceleratorType: Invalid"},
		{good + "  runtimeEndpoint: containerd.sock\n", "pools[0].runtimeEndpoint: Invalid"},
		{good + "  startupTaints: [{key: a}]\n", "pools[0].startupTaints[0].effect"},
		{good + "  requirements: [{key: a, operator: Exists}]\n", "pools[0].requirements: Forbidden"},
		{another + "  requirements: [{key: a, operator: Equals}]\n", "pools[1].requirements[0]"},
		{another + "  requirements: [{key: a, operator: In}]\n", "pools[1].requirements[0]"},
	} {
		if _, err := Parse([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q, for:\n%s", err, c.want, c.text)
		}
	}
}

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	want := node.Config{
		APIVersion: node.ConfigAPIVersion, Kind: node.ConfigKind, Namespace: "npu-system", NodeLabels: true,
		Gate: node.GateStartup, GateTaint: node.DefaultGateTaint,
		Pools: []node.Pool{{Name: "default", Hash: "abc", KubeletRoot: "/var/lib/kubelet", DriverPath: "/usr/local/Ascend/driver"}},
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + good)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	crlf, withMarkers := strings.ReplaceAll(good, "\n", "\r\n"), "# mine\n---\n"+good+"---\n"
	for _, text := range []string{good, "\ufeff" + good, crlf, withMarkers, string(wide)} {
		if got, err := Parse([]byte(text)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: %v\n%s", text, err, cmp.Diff(want, got))
		}
	}
}

func TestAReloadKeepsTheLastGoodConfiguration(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(good)
	file, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	type loaded struct {
		pools            int
		reloaded, failed bool
	}
	expect := func(when string, want loaded) {
		t.Helper()
		config, reloaded, err := file.Load()
		if got := (loaded{len(config.Pools), reloaded, err != nil}); got != want {
			t.Errorf("%s: %d pools, reloaded %t, error %v", when, len(config.Pools), reloaded, err)
		}
	}
	expect("unchanged", loaded{pools: 1})
	write(another + "  devices: -1\n")
	expect("bad", loaded{pools: 1, failed: true})
	expect("still bad", loaded{pools: 1, failed: true})
	write(good + strings.Repeat("#\n", maxSize))
	expect("too large", loaded{pools: 1, failed: true})
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	expect("missing", loaded{pools: 1, failed: true})
	write(another)
	expect("mended", loaded{pools: 2, reloaded: true})
}

func TestTheSettingsBesideTheConfigurationComeAndGo(t *testing.T) {
	dir := hosttree.New(t).File(node.ConfigKey, good)
	file, err := Open(dir.Path(node.ConfigKey))
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want node.PoolSettings, wantErr string) {
		t.Helper()
		config, _, err := file.Load()
		if got := config.Pools[0].Settings; got != want || !strings.Contains(fmt.Sprint(err), wantErr) {
			t.Errorf("got %+v, %v; want %+v, %q", got, err, want, wantErr)
		}
	}
	required := node.PoolSettings{NetworkRequired: true}
	expect(node.PoolSettings{}, "<nil>")
	dir.File(node.SettingsKey, "{newer: 1, pools: {default: {networkRequired: true, newer: 1}, gone: {disabled: true}}}")
	expect(required, "<nil>")
	dir.File(node.SettingsKey, "pools: [")
	expect(required, node.SettingsKey)
	dir.File(node.SettingsKey, strings.Repeat("#\n", maxSize))
	expect(required, "at most 1 MiB")
	if err := os.Remove(dir.Path(node.SettingsKey)); err != nil {
		t.Fatal(err)
	}
	expect(node.PoolSettings{}, "<nil>")
}

func TestAComponentOfANewerRendererDoesNotStopTheAgent(t *testing.T) {
	if _, err := Parse([]byte(good + "  managed: [devicePlugin, newer]\n")); err != nil {
		t.Error(err)
	}
}

func TestAPoolMayManageAnyComponentOfTheCatalogue(t *testing.T) {
	for _, component := range catalog.All() {
		config, err := Parse([]byte(good + "  managed: [" + string(component.Name) + "]\n"))
		if err != nil || !cmp.Equal(config.Pools[0].Managed, []node.Component{component.Name}) {
			t.Errorf("%s: got %+v, %v", component.Name, config.Pools, err)
		}
	}
}
