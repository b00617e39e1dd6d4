package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	configPath = "/etc/containerd/config.toml"
	runtimeDir = "/var/lib/npu-container-toolkit/runtime"
	binary     = runtimeDir + "/ascend-docker-runtime"
	baseList   = "/etc/ascend-docker-runtime.d/base.list"

	criV2 = `plugins."io.containerd.grpc.v1.cri"`
	criV3 = `plugins."io.containerd.cri.v1.runtime"`
)

// settings is a CRI section as a user would write it.
func settings(plugin string) string {
	return strings.ReplaceAll(`
# Tuned for the training racks.
[CRI]
  max_container_log_line_size = 4096 # ours
  [CRI.containerd]
    default_runtime_name = "runc"
    [CRI.containerd.runtimes.runc]
      runtime_type = "io.containerd.runc.v2"
      pod_annotations = ["example.com/*"]
      [CRI.containerd.runtimes.runc.options]
        SystemdCgroup = true
`, "CRI", plugin)
}

var version2 = "version = 2\n" + settings(criV2)

func stock(release testnode.Release, config string) testnode.Engine {
	return testnode.Engine{Release: release, Files: map[string]string{configPath: config}}
}

// runtimeNode is a node with an engine, and its runtime pod before the main container starts.
type runtimeNode struct {
	*testnode.Node
	t      *testing.T
	engine testnode.Engine
	pod    *testnode.Pod
}

func startEngine(t *testing.T, engine testnode.Engine, policy string) *runtimeNode {
	t.Helper()
	n := &runtimeNode{Node: testnode.StartWithEngine(t, engine), t: t, engine: engine}
	n.live()
	n.newPod(policy, testnode.RuntimeArchive("7.3.0"))
	return n
}

func (n *runtimeNode) newPod(policy string, image ...testnode.File) {
	n.t.Helper()
	for i := range image {
		image[i].Name = path.Join("/some/where", image[i].Name)
	}
	n.pod = n.PreparePod(rendered(n.t, node.OCIRuntime, policy), testnode.Images{"payload": image})
	n.pod.Annotate(node.AnnotationEndpoint, n.engine.Endpoint())
}

func (n *runtimeNode) pass(state node.StepState, phrases ...string) {
	n.t.Helper()
	pass(n.t, n.Node, n.pod, node.OCIRuntime, state, phrases...)
}

func (n *runtimeNode) restarts() int { return len(n.Calls("systemctl restart")) }

// live returns the whole configuration in the daemon's verbose CRI status.
func (n *runtimeNode) live() conf.Table {
	n.t.Helper()
	var config map[string]any
	testtool.Eventually(n.t, func() error {
		conn, err := grpc.NewClient("unix://"+n.Path(strings.TrimPrefix(n.engine.Endpoint(), "unix://")),
			grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		status, err := cri.NewRuntimeServiceClient(conn).Status(n.t.Context(), &cri.StatusRequest{Verbose: true})
		if err != nil {
			return err
		}
		return json.Unmarshal([]byte(status.Info["config"]), &config)
	})
	return config
}

// hasOnlyGained checks that the daemon differs from before by a copy of runc that runs our program.
func (n *runtimeNode) hasOnlyGained(before conf.Table, handler string) {
	n.t.Helper()
	after := n.live()
	handlers := after.Table("containerd", "runtimes")
	ours := handlers.Table(handler)
	equal(n.t, "the handler's program", ours.Table("options").Text("BinaryName"), binary)
	delete(ours.Table("options"), "BinaryName")
	equal(n.t, "the handler's settings", ours.Pruned(), before.Table("containerd", "runtimes", "runc").Pruned())
	delete(handlers, handler)
	equal(n.t, "every other setting", after.Pruned(), before.Pruned())
}

// hasItsOwnFiles checks that the files the node started with have their bytes, and that none is added beside them.
func (n *runtimeNode) hasItsOwnFiles() {
	n.t.Helper()
	for file, text := range n.engine.Files {
		equal(n.t, file, n.Read(file), text)
	}
	for file := range snapshot(n.t, n.Node) {
		if _, own := n.engine.Files[file]; own || file == n.engine.Generated {
			continue
		}
		isConfig := strings.Contains(file, ".toml") && !strings.HasSuffix(file, ".d")
		if isConfig || strings.Contains(file, "ascend-docker") {
			n.t.Errorf("%s is left behind", file)
		}
	}
}

// lifeCycle installs, checks, runs three more times, and removes.
func lifeCycle(t *testing.T, engine testnode.Engine, edited string) {
	t.Helper()
	n := startEngine(t, engine, "")
	before := n.live()
	n.pass(node.StepReady)
	n.hasOnlyGained(before, "ascend")
	contains(t, n.Read(edited), "# BEGIN npu-setup", engine.Files[edited])
	restarts := 1
	if engine.Distribution == "k0s" {
		restarts = 0
	}
	equal(t, "restarts", n.restarts(), restarts)
	staysPut(t, n.Node, n.pod, node.OCIRuntime, node.StepReady)

	remove(t, n.Node, 0)
	equal(t, "the live configuration", n.live(), before)
	n.hasItsOwnFiles()
	equal(t, "the step's state", n.Step(node.OCIRuntime).State, "")
}

func TestARealContainerdGainsOnlyTheHandlerAndRemovalRestoresItsBytes(t *testing.T) {
	t.Parallel()
	const dropIn = "/etc/containerd/conf.d/10-site.toml"
	imported := func(release testnode.Release, version, plugin string) testnode.Engine {
		return testnode.Engine{Release: release, Files: map[string]string{
			configPath: version + "imports = [\"/etc/containerd/conf.d/*.toml\"]\n[" + plugin + "]\n  enable_unprivileged_icmp = true\n",
			dropIn:     version + settings(plugin),
		}}
	}
	for name, c := range map[string]struct {
		engine testnode.Engine
		edited string
	}{
		"1.x with no file":       {testnode.Engine{}, configPath},
		"1.x with an empty file": {stock(testnode.Containerd1, ""), configPath},
		"1.x with version 1":     {stock(testnode.Containerd1, settings("plugins.cri")), configPath},
		"1.x with version 2":     {stock(testnode.Containerd1, version2), configPath},
		"1.x with no runc table": {
			stock(testnode.Containerd1, "version = 2\n["+criV2+"]\nsandbox_image = \"example.com/pause:3\""), configPath,
		},
		"1.x with a file saved on Windows": {
			stock(testnode.Containerd1, "\ufeff# \xd7\xa2\xca\xcd\r\n"+strings.ReplaceAll(version2, "\n", "\r\n")), configPath,
		},
		"1.x with an import":               {imported(testnode.Containerd1, "version = 2\n", criV2), dropIn},
		"2.x with no file":                 {testnode.Engine{Release: testnode.Containerd2}, configPath},
		"2.x with version 1":               {stock(testnode.Containerd2, settings("plugins.cri")), configPath},
		"2.x with version 2":               {stock(testnode.Containerd2, version2), configPath},
		"2.x with version 3":               {stock(testnode.Containerd2, "version = 3\n"+settings(criV3)), configPath},
		"2.x with version 4 and an import": {imported(testnode.Containerd2, "version = 4\n", criV3), configPath},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lifeCycle(t, c.engine, c.edited)
		})
	}
}

func rancher(name string, release testnode.Release, unit, base string, files map[string]string) testnode.Engine {
	config := "/var/lib/rancher/" + name + "/agent/etc/containerd/config.toml"
	return testnode.Engine{
		Release: release, Program: "/var/lib/rancher/" + name + "/data/1a2b/bin/containerd", Socket: "/run/k3s/containerd/containerd.sock",
		Unit: unit, Config: config, Distribution: "k3s", Base: base, Generated: config, Files: files,
	}
}

const k3sDir = "/var/lib/rancher/k3s/agent/etc/containerd/"

func k0s(release testnode.Release, version, plugin string) testnode.Engine {
	const main, generated = "/etc/k0s/containerd.toml", "/run/k0s/containerd-cri.toml"
	return testnode.Engine{
		Release: release, Program: "/var/lib/k0s/bin/containerd", Socket: "/run/k0s/containerd.sock", Unit: "k0sworker", Config: main,
		Distribution: "k0s", Base: version + settings(plugin), Generated: generated,
		Files: map[string]string{main: "# k0s_managed=true\n" + version + "imports = [\"" + generated + "\"]\n"},
	}
}

func TestEachDistributionGetsTheHandlerWhereItLasts(t *testing.T) {
	t.Parallel()
	const snap = "/var/snap/microk8s/7449/args/"
	version3 := "version = 3\n" + settings(criV3)
	own := "{{ template \"base\" . }}\n{{/* site */}}\n[debug]\n  level = \"warn\"\n"
	for name, c := range map[string]struct {
		engine testnode.Engine
		edited string
	}{
		"k3s with containerd 1": {rancher("k3s", testnode.Containerd1, "k3s", version2, nil), k3sDir + "config.toml.tmpl"},
		"k3s with containerd 2": {rancher("k3s", testnode.Containerd2, "k3s-agent", version3, nil), k3sDir + "config-v3.toml.tmpl"},
		"k3s with an older template": {
			rancher("k3s", testnode.Containerd2, "k3s", version3, map[string]string{k3sDir + "config.toml.tmpl": own}), k3sDir + "config.toml.tmpl",
		},
		"k3s with drop-ins": {
			rancher("k3s", testnode.Containerd2, "k3s", "imports = [\""+k3sDir+"config-v3.toml.d/*.toml\"]\n"+version3, nil),
			k3sDir + "config-v3.toml.d/npu-setup.toml",
		},
		"RKE2": {
			rancher("rke2", testnode.Containerd2, "rke2-agent", version3, nil), "/var/lib/rancher/rke2/agent/etc/containerd/config-v3.toml.tmpl",
		},
		"k0s with containerd 1": {k0s(testnode.Containerd1, "version = 2\n", criV2), "/etc/k0s/containerd.d/npu-setup.toml"},
		"k0s with containerd 2": {k0s(testnode.Containerd2, "version = 3\n", criV3), "/etc/k0s/containerd.d/npu-setup.toml"},
		"containerd with its own file": {
			testnode.Engine{Config: "/data/c.toml", Files: map[string]string{"/data/c.toml": version2}}, "/data/c.toml",
		},
		"MicroK8s": {testnode.Engine{
			Program: "/snap/microk8s/7449/bin/containerd", Socket: "/var/snap/microk8s/common/run/containerd.sock",
			Unit: "snap.microk8s.daemon-containerd", Config: snap + "containerd.toml", Distribution: "microk8s", Generated: snap + "containerd.toml",
			Files: map[string]string{
				snap + "containerd-template.toml": strings.NewReplacer(`"runc"`, `"${RUNTIME}"`, "io.containerd.runc.v2", "${RUNTIME_TYPE}").
					Replace(version2),
			},
		}, snap + "containerd-template.toml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lifeCycle(t, c.engine, c.edited)
		})
	}
}

func TestThePodWaitsForItsEndpointAndThenBecomesReady(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pod.Annotate(node.AnnotationEndpoint, "")
	n.pod.Start()
	contains(t, n.Await(node.OCIRuntime, node.StepWaiting).Message, node.AnnotationEndpoint)
	equal(t, "ready", n.pod.Ready(), false)
	contains(t, n.pod.Log("config"), "problems=0")

	// /var/run is an absolute symlink, which must not lead out of the host.
	n.Symlink("/var/run", "/run")
	n.pod.Annotate(node.AnnotationEndpoint, "unix:///var/run/containerd/containerd.sock")
	n.Eventually("the probe", n.pod.Ready)

	for file, mode := range map[string]fs.FileMode{
		binary: 0o550, runtimeDir + "/ascend-docker-hook": 0o550, runtimeDir + "/ascend-docker-cli": 0o550,
		baseList: 0o440, runtimeDir: fs.ModeDir | 0o755,
	} {
		info, err := os.Lstat(n.Path(file))
		if err != nil || info.Mode() != mode || info.Sys().(*syscall.Stat_t).Uid != 0 {
			t.Errorf("%s should be root's, with mode %s: %v, %v", file, mode, info, err)
		}
	}
	files := snapshot(t, n.Node)
	n.pod.Delete()
	equal(t, "files after the pod has gone", snapshot(t, n.Node), files)
}

func TestDriftIsMendedAtTheNextIntervalWithoutARestart(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	spec := rendered(t, node.OCIRuntime, "")
	spec.Containers[0].Args = append(spec.Containers[0].Args, "--interval=1s") // Below the policy's minimum.
	pod := n.RunPod(spec, testnode.Images{"payload": {testnode.RuntimeArchive("7.3.0")}})
	pod.Annotate(node.AnnotationEndpoint, n.engine.Endpoint())
	n.Eventually("the probe", pod.Ready)
	installed := n.Read(configPath)

	n.File(configPath, version2).File(binary, "damaged")
	n.Eventually("the repair", func() bool { return n.Read(configPath) == installed && n.Read(binary) == "runtime 7.3.0\n" })
	equal(t, "restarts", n.restarts(), 1)
}

func TestANewRuntimeReplacesTheProgramsAndKeepsAnEditedMountList(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pass(node.StepReady)
	n.File(baseList, "/opt/site\n")
	n.newPod("", testnode.RuntimeFiles("26.1.0")...)
	n.pass(node.StepReady)
	equal(t, "the program", n.Read(binary), "runtime 26.1.0\n")
	equal(t, "restarts", n.restarts(), 1)

	// A later edit by someone else outlives removal, too.
	const later = "\n[debug]\n  level = \"warn\"\n"
	n.File(configPath, n.Read(configPath)+later)
	written := snapshot(t, n.Node)[configPath]
	n.pass(node.StepReady)
	equal(t, "the configuration's last write", snapshot(t, n.Node)[configPath], written)
	contains(t, remove(t, n.Node, 0), "leaves "+baseList+": it has been edited")
	equal(t, "the configuration", n.Read(configPath), version2+later)
	equal(t, "base.list", n.Read(baseList), "/opt/site\n")
	equal(t, "the program", n.Read(binary), "")
}

func handlerTable(program string) string {
	return "[" + criV2 + ".containerd.runtimes.ascend]\n  runtime_type = \"io.containerd.runc.v2\"\n  options = {BinaryName = \"" +
		program + "\", SystemdCgroup = true}\n"
}

func TestAnEquivalentHandlerIsAdoptedWithoutARestartAndOutlivesRemoval(t *testing.T) {
	t.Parallel()
	engine := stock(testnode.Containerd1, version2+handlerTable(binary))
	for _, file := range []string{binary, runtimeDir + "/ascend-docker-hook", runtimeDir + "/ascend-docker-cli", baseList} {
		engine.Files[file] = "the operator's"
	}
	n := startEngine(t, engine, "")
	n.newPod("")
	n.pass(node.StepReady)
	contains(t, remove(t, n.Node, 0), binary+": handler ascend, which npu-setup did not add, runs it")
	equal(t, "commands", n.Calls(""), nil)
	for file, text := range engine.Files {
		equal(t, file, n.Read(file), text)
	}
}

func TestAnotherHandlerOfThatNameIsSetAsideAndBroughtBack(t *testing.T) {
	t.Parallel()
	const vendors = "/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime"
	n := startEngine(t, stock(testnode.Containerd1, version2+handlerTable(vendors)), "")
	before := n.live()
	n.pass(node.StepReady)
	equal(t, "the program", n.live().Table("containerd", "runtimes", "ascend", "options").Text("BinaryName"), binary)
	remove(t, n.Node, 0)
	equal(t, "the live configuration", n.live(), before)
	n.hasItsOwnFiles()
}

func TestRemovalKeepsTheProgramWhileContainersNeedIt(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pass(node.StepReady)
	files := snapshot(t, n.Node)
	contains(t, remove(t, n.Node, 0, "--dry-run"), "-# BEGIN npu-setup", "would delete "+binary)
	equal(t, "files after a dry run", snapshot(t, n.Node), files)

	n.InstallDriver("25.3.RC1")
	release := n.Hold("python")
	contains(t, remove(t, n.Node, 1), "python (pid")
	equal(t, "the program", n.Read(binary), "runtime 7.3.0\n")
	release()

	const bundle = "/run/containerd/io.containerd.runtime.v2.task/k8s.io/abc"
	n.File(bundle+"/runtime", binary)
	contains(t, remove(t, n.Node, 0), binary+": 1 running containers")
	equal(t, "the configuration", n.Read(configPath), version2)
	equal(t, "the program", n.Read(binary), "runtime 7.3.0\n")
	n.Delete(bundle)
	remove(t, n.Node, 0)
	n.hasItsOwnFiles()
}

func TestRemovalKeepsAHandlerThatTheUserHasMadeTheDefault(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pass(node.StepReady)
	config := strings.Replace(n.Read(configPath), `name = "runc"`, `name = "ascend"`, 1)
	n.File(configPath, config)
	for _, restart := range []string{"--restart=never", "--restart=always"} {
		contains(t, remove(t, n.Node, 1, restart), "default handler ascend")
		equal(t, "the configuration", n.Read(configPath), config)
	}
	equal(t, "restarts", n.restarts(), 1)
}

func TestADryRunPrintsTheEditAndWritesNothing(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	files := snapshot(t, n.Node)
	output, exit := n.pod.Once("--dry-run")
	equal(t, "the exit code", exit, 0)
	contains(t, output, "would write "+binary, "+BinaryName = '"+binary+"'", "would reconfigure and restart containerd")
	equal(t, "files", snapshot(t, n.Node), files)
	equal(t, "commands", n.Calls(""), nil)
}
