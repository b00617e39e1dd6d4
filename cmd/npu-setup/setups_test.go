package main

import (
	"cmp"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// This file has containerd as installers, guides and distributions leave it. The texts keep what
// sets each apart, such as the order of its tables and the spelling of its keys.

// stockRuntime is where Huawei's own installer puts the runtime.
const stockRuntime = "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"

// tables fills in the names of the CRI plugin and of its handlers.
func tables(plugin, text string) string {
	return strings.NewReplacer("HANDLERS", plugin+".containerd.runtimes", "CRI", plugin).Replace(text)
}

const (
	stockHandler = `
[HANDLERS.ascend]
  runtime_type = "io.containerd.runc.v2"
  [HANDLERS.ascend.options]
    BinaryName = "` + stockRuntime + `"
    SystemdCgroup = true
`
	olderKubespray = `version = 2
state = "/run/containerd"
[plugins]
  [CRI]
    max_container_log_line_size = -1
    [CRI.containerd]
      default_runtime_name = "runc"
      [HANDLERS]
        [HANDLERS.runc]
          runtime_type = "io.containerd.runc.v2"
          runtime_engine = ""
          base_runtime_spec = "/etc/containerd/cri-base.json"
          [HANDLERS.runc.options]
            systemdCgroup = true
            binaryName = "/usr/local/bin/runc"
`
	kubespray = `version = 3
[debug]
  address = ""
[plugins]
  [CRI]
    disable_apparmor = false
   [CRI.containerd]
     default_runtime_name = "runc"
     [HANDLERS]
       [HANDLERS.runc]
         runtime_type = "io.containerd.runc.v2"
         base_runtime_spec = "/etc/containerd/cri-base.json"
         [HANDLERS.runc.options]
           Root = ""
           SystemdCgroup = true
           BinaryName = "/usr/local/bin/runc"
`
	// The handler comes before the table that holds it, and no table names the default.
	kubeKey = `version = 2
[timeouts]
  "io.containerd.timeout.task.state" = "2s"
[plugins]
  [HANDLERS.runc]
    runtime_type = "io.containerd.runc.v2"
    [HANDLERS.runc.options]
      SystemdCgroup = true
  [CRI]
    sandbox_image = "example.com/pause:3.9"
    [CRI.cni]
      max_conf_num = 1
`
	sealos = `version = 2
[debug]
  address = "/run/containerd/containerd-debug.sock"
[plugins]
  [CRI]
    max_concurrent_downloads = 20
    [CRI.containerd]
      default_runtime_name = "runc"
      [HANDLERS]
        [HANDLERS.runc]
          runtime_type = "io.containerd.runc.v2"
          [HANDLERS.runc.options]
            SystemdCgroup = true
        [HANDLERS.crun]
          runtime_type = "io.containerd.runc.v2"
          [HANDLERS.crun.options]
            BinaryName = "/usr/bin/crun"
            SystemdCgroup = true
    [CRI.registry]
      config_path = "/etc/containerd/certs.d"
      [CRI.registry.configs."hub.example.com:5000".auth]
        username = "admin"
        password = "not a secret"
`
	// Docker's package has no version line, and switches CRI off. Users put a # before that line.
	dockers  = "# Shipped with containerd.io.\n\n#disabled_plugins = [\"cri\"]\n\n#state = \"/run/containerd\"\n"
	runcOnly = "[HANDLERS.runc]\n  runtime_type = \"io.containerd.runc.v2\"\n"
	// On cgroup v1, Huawei's installer up to 7.3 moves runc to the first shim, and gives that its runtime.
	firstShim = `version = 2
[plugins."io.containerd.runtime.v1.linux"]
  runtime = "` + stockRuntime + `"
[HANDLERS.runc]
  runtime_type = "io.containerd.runtime.v1.linux"
`
)

// setup is one way in which containerd is found.
type setup struct {
	// engine adds ascend, which is "" or stockHandler, where that set-up's users would.
	engine func(t *testing.T, release testnode.Release, ascend string) testnode.Engine
	// edited is the file that gets our handler where there is none yet; the main file if unset.
	edited string
	// only1 and only2 limit it to containerd 1.x or 2.x.
	only1, only2 bool
	// refused and refusedWithHandler are the refusals that it meets without and with an Ascend handler.
	refused, refusedWithHandler *advice
}

func fromText(plugin, text string) func(*testing.T, testnode.Release, string) testnode.Engine {
	return func(_ *testing.T, release testnode.Release, ascend string) testnode.Engine {
		engine := stock(release, tables(plugin, text+ascend))
		engine.Files["/etc/containerd/cri-base.json"] = `{"ociVersion": "1.0.2"}`
		return engine
	}
}

// fromDefault starts from the release's own "containerd config default", as kubeadm's and Huawei's guides do.
func fromDefault(change func(text, ascend string) string) func(*testing.T, testnode.Release, string) testnode.Engine {
	return func(t *testing.T, release testnode.Release, ascend string) testnode.Engine {
		text, err := exec.CommandContext(t.Context(), testtool.Require(t, string(release)), "config", "default").Output()
		testtool.Must(t, err)
		systemd := strings.ReplaceAll(string(text), "SystemdCgroup = false", "SystemdCgroup = true")
		return stock(release, change(systemd, tables(pluginOf(release), ascend)))
	}
}

func pluginOf(release testnode.Release) string {
	if release.IsVersion1() {
		return criV2
	}
	return criV3
}

func versionOf(release testnode.Release) string {
	if release.IsVersion1() {
		return "version = 2\n"
	}
	return "version = 3\n"
}

// fromRancher is k3s or RKE2. Its users put a handler into template, after start.
func fromRancher(name, unit, template, start string, k3s testnode.K3s) func(*testing.T, testnode.Release, string) testnode.Engine {
	return func(_ *testing.T, release testnode.Release, ascend string) testnode.Engine {
		files, plugin := map[string]string{}, pluginOf(release)
		if ascend != "" || start != callsBase {
			files[template] = start + tables(plugin, ascend)
		}
		engine := rancher(name, release, unit, versionOf(release)+settings(plugin), files)
		engine.K3s = k3s
		return engine
	}
}

func fromK0s(_ *testing.T, release testnode.Release, ascend string) testnode.Engine {
	engine := k0s(release, versionOf(release), pluginOf(release))
	if ascend != "" {
		engine.Files[k0sDir+"ascend.toml"] = versionOf(release) + tables(pluginOf(release), ascend)
	}
	return engine
}

func fromMicroK8s(_ *testing.T, release testnode.Release, ascend string) testnode.Engine {
	template := strings.NewReplacer(`"runc"`, `"${RUNTIME}"`, "io.containerd.runc.v2", "${RUNTIME_TYPE}").Replace(version2)
	return testnode.Engine{
		Release: release, Program: "/snap/microk8s/7449/bin/containerd", Socket: "/var/snap/microk8s/common/run/containerd.sock",
		Unit: "snap.microk8s.daemon-containerd", Config: snapDir + "containerd.toml", State: "/var/snap/microk8s/common/run/containerd",
		Distribution: "microk8s", Generated: snapDir + "containerd.toml",
		Files: map[string]string{snapTemplate: template + tables(criV2, ascend)},
	}
}

const (
	callsBase    = "{{ template \"base\" . }}\n"
	k3sTemplate  = k3sDir + "config.toml.tmpl"
	k3sTemplate3 = k3sDir + "config-v3.toml.tmpl"
	rke2Template = "/var/lib/rancher/rke2/agent/etc/containerd/config-v3.toml.tmpl"
	snapDir      = "/var/snap/microk8s/7449/args/"
	snapTemplate = snapDir + "containerd-template.toml"
)

var setups = map[string]setup{
	"older Kubespray": {engine: func(t *testing.T, release testnode.Release, ascend string) testnode.Engine {
		lowerCase := strings.NewReplacer("BinaryName", "binaryName", "SystemdCgroup", "systemdCgroup").Replace(ascend)
		return fromText(criV2, olderKubespray)(t, release, lowerCase)
	}},
	"Kubespray": {engine: fromText(criV3, kubespray), only2: true},
	"KubeKey":   {engine: fromText(criV2, kubeKey)},
	"sealos":    {engine: fromText(criV2, sealos)},
	"Docker's package": {engine: func(t *testing.T, release testnode.Release, ascend string) testnode.Engine {
		plugin := criV3
		if release.IsVersion1() {
			plugin = "plugins.cri"
		}
		if ascend != "" {
			ascend = runcOnly + ascend
		}
		return fromText(plugin, dockers)(t, release, ascend)
	}},
	// Only 2.3 and later read these tables.
	"Docker's package with version 2 tables": {engine: fromText(criV2, dockers+settings("CRI"))},
	"kubeadm's guide":                        {engine: fromDefault(func(text, ascend string) string { return text + ascend })},
	"Huawei's guide on cgroup v2": {engine: fromDefault(func(text, ascend string) string {
		return regexp.MustCompile(`BinaryName = (""|'')`).ReplaceAllString(text, `BinaryName = "`+stockRuntime+`"`) + ascend
	})},
	"Huawei's guide on cgroup v1": {engine: fromText(criV2, firstShim), only1: true, refused: &keepOrAddByHand},
	"Huawei's guide of 26.1": {engine: fromDefault(func(text, ascend string) string {
		if ascend == "" {
			return text // As before its installer has run.
		}
		return regexp.MustCompile(`default_runtime_name = .runc.`).ReplaceAllString(text, `default_runtime_name = "ascend"`) + ascend
	})},
	"a file of its own": {edited: "/data/c.toml", engine: func(_ *testing.T, release testnode.Release, ascend string) testnode.Engine {
		files := map[string]string{"/data/c.toml": version2 + tables(criV2, ascend)}
		return testnode.Engine{Release: release, Config: "/data/c.toml", Files: files}
	}},
	"k3s with containerd 1 and a log file": {
		engine: fromRancher("k3s", "k3s", k3sTemplate, callsBase, testnode.K3s{LogFile: true}),
		edited: k3sTemplate, only1: true, refusedWithHandler: copyOver(k3sTemplate, "with other settings"),
	},
	"k3s with containerd 2": {
		engine: fromRancher("k3s", "k3s-agent", k3sTemplate3, callsBase, testnode.K3s{}),
		edited: k3sTemplate3, only2: true, refusedWithHandler: copyOver(k3sTemplate3, "with other settings"),
	},
	"k3s with an older template": {
		engine: fromRancher("k3s", "k3s", k3sTemplate, callsBase+"{{/* site */}}\n[debug]\n  level = \"warn\"\n", testnode.K3s{}),
		edited: k3sTemplate, only2: true, refusedWithHandler: copyOver(k3sTemplate, "with other settings"),
	},
	"k3s with drop-ins": {
		edited: k3sDir + "config-v3.toml.d/npu-setup.toml", only2: true,
		engine: func(_ *testing.T, release testnode.Release, ascend string) testnode.Engine {
			files := map[string]string{}
			if ascend != "" {
				files[k3sDir+"config-v3.toml.d/site.toml"] = "version = 3\n" + tables(criV3, ascend)
			}
			return rancher("k3s", release, "k3s", "imports = [\""+k3sDir+"config-v3.toml.d/*.toml\"]\nversion = 3\n"+settings(criV3), files)
		},
	},
	"RKE2": {
		engine: fromRancher("rke2", "rke2-agent", rke2Template, callsBase, testnode.K3s{}),
		edited: rke2Template, only2: true, refusedWithHandler: copyOver(rke2Template, "with other settings"),
	},
	"k0s up to 1.35": {engine: fromK0s, edited: k0sDropIn, only1: true},
	"k0s from 1.36":  {engine: fromK0s, edited: k0sDropIn, only2: true},
	"MicroK8s":       {engine: fromMicroK8s, edited: snapTemplate},
}

func (s setup) fits(release testnode.Release) bool {
	if release.IsVersion1() {
		return !s.only2
	}
	return !s.only1
}

func TestEachSetUpEndsReadyWithOrWithoutAnAscendHandler(t *testing.T) {
	t.Parallel()
	releases := testnode.Releases()
	for name, s := range setups {
		// With just two releases, a set-up that fits both meets each once. "make test-containerd" runs every pair.
		once := len(releases) == 2 && !s.only1 && !s.only2
		for _, release := range releases {
			if !s.fits(release) {
				continue
			}
			if !once || release.IsVersion1() {
				t.Run(name+"/"+string(release)+"/without", func(t *testing.T) { s.withoutHandler(t, release) })
			}
			if !once || !release.IsVersion1() {
				t.Run(name+"/"+string(release)+"/with", func(t *testing.T) { s.withHandler(t, release) })
			}
		}
	}
}

func (s setup) withoutHandler(t *testing.T, release testnode.Release) {
	t.Parallel()
	engine := s.engine(t, release, "")
	if s.refused != nil {
		startEngine(t, engine, "").follow(*s.refused)
		return
	}
	lifeCycle(t, engine, cmp.Or(s.edited, configPath))
}

// withHandler checks that ours takes the other's place, and that removal brings the other back.
func (s setup) withHandler(t *testing.T, release testnode.Release) {
	t.Parallel()
	n := startEngine(t, s.engine(t, release, stockHandler), "")
	before := n.live()
	if s.refusedWithHandler != nil {
		n.follow(*s.refusedWithHandler)
	} else {
		n.pass(node.StepReady)
	}
	if s.refused == nil { // Otherwise there is no runc handler to compare ours with.
		n.hasOnlyGained(before, "ascend")
	}
	testtool.Equal(t, "the program", n.program(), binary)
	remove(t, n.Node, 0)
	testtool.Equal(t, "the live configuration", n.live(), before)
	n.hasItsOwnFiles()
}

// program is what the running engine's handler ascend runs.
func (n *runtimeNode) program() string {
	return strings.Join(takePrograms(n.live().Pruned().Table("containerd", "runtimes", "ascend")), " and ")
}

func TestAK0sDropInSaysHowToUpgradeAndAnOlderOneIsNotRewrittenForThat(t *testing.T) {
	t.Parallel()
	n := startEngine(t, fromK0s(t, testnode.Containerd1, ""), "")
	n.pass(node.StepReady)
	testtool.Contains(t, n.Read(k0sDropIn), "version = 2\n", "# k0s 1.36 and later do not start", "stop k0s, delete this file")

	older := regexp.MustCompile(`(?s)# k0s 1\.36.*?version 3\.\n`).ReplaceAllString(n.Read(k0sDropIn), "")
	n.File(k0sDropIn, older)
	n.pass(node.StepReady)
	testtool.Equal(t, "the drop-in", n.Read(k0sDropIn), older)
}
