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

func (n *runtimeNode) retry() { n.pod.Exec("/setup/npu-setup", "retry", "ociRuntime") }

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

// hasOnlyGained checks that the daemon differs from before by a copy of runc, or of
// the default handler if that has our name, which runs our program.
func (n *runtimeNode) hasOnlyGained(before conf.Table, handler string) {
	n.t.Helper()
	after, before := n.live().Pruned(), before.Pruned()
	ours, model := after.Table("containerd", "runtimes", handler), before.Table("containerd", "runtimes", "runc").Pruned()
	if before.Table("containerd").Text("defaultRuntimeName") == handler {
		model = before.Table("containerd", "runtimes", handler).Pruned()
	}
	testtool.Equal(n.t, "the handler's programs", takePrograms(ours), []string{binary})
	takePrograms(model)
	testtool.Equal(n.t, "the handler's settings", ours.Pruned(), model.Pruned())
	delete(after.Table("containerd", "runtimes"), handler)
	delete(before.Table("containerd", "runtimes"), handler)
	testtool.Equal(n.t, "every other setting", after, before)
}

// takePrograms removes a handler's BinaryName, in whatever letter case, and returns the values.
func takePrograms(handler conf.Table) (programs []string) {
	options := handler.Table("options")
	for key := range options {
		if strings.EqualFold(key, "BinaryName") {
			programs = append(programs, options.Text(key))
			delete(options, key)
		}
	}
	return programs
}

// hasItsOwnFiles checks that the files the node started with have their bytes, and that none is added beside them.
func (n *runtimeNode) hasItsOwnFiles() {
	n.t.Helper()
	for file, text := range n.engine.Files {
		testtool.Equal(n.t, file, n.Read(file), text)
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

// lifeCycle installs, checks, runs once more, and removes.
func lifeCycle(t *testing.T, engine testnode.Engine, edited string) {
	t.Helper()
	n := startEngine(t, engine, "")
	before := n.live()
	_, dirErr := os.Stat(n.Path(path.Dir(edited)))
	n.pass(node.StepReady)
	n.hasOnlyGained(before, "ascend")
	testtool.Contains(t, n.Read(edited), "# BEGIN npu-setup", engine.Files[edited])
	restarts := 1
	if engine.Distribution == "k0s" {
		restarts = 0
	}
	testtool.Equal(t, "restarts", n.restarts(), restarts)
	staysPut(t, n.Node, n.pod, node.OCIRuntime, node.StepReady)

	remove(t, n.Node, 0)
	testtool.Equal(t, "the live configuration", n.live(), before)
	n.hasItsOwnFiles()
	_, err := os.Stat(n.Path(path.Dir(edited)))
	testtool.Equal(t, "whether the edited file's directory exists", err == nil, dirErr == nil)
	testtool.Equal(t, "the step's state", n.Step(node.OCIRuntime).State, "")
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
			for _, release := range testnode.Releases() {
				isVersion4 := strings.HasPrefix(c.engine.Files[configPath], "version = 4")
				tooOld := isVersion4 && release != testnode.Containerd2
				if release.IsVersion1() == c.engine.Release.IsVersion1() && !tooOld {
					engine := c.engine
					engine.Release = release
					t.Run(string(release), func(t *testing.T) { lifeCycle(t, engine, c.edited) })
				}
			}
		})
	}
}

func rancher(name string, release testnode.Release, unit, base string, files map[string]string) testnode.Engine {
	config := "/var/lib/rancher/" + name + "/agent/etc/containerd/config.toml"
	return testnode.Engine{
		Release: release, Program: "/var/lib/rancher/" + name + "/data/1a2b/bin/containerd", Socket: "/run/k3s/containerd/containerd.sock",
		Unit: unit, Config: config, Distribution: "k3s", Base: base, Generated: config, Files: files,
		State: "/run/k3s/containerd",
	}
}

const k3sDir = "/var/lib/rancher/k3s/agent/etc/containerd/"

const (
	k0sDir    = "/etc/k0s/containerd.d/"
	k0sDropIn = k0sDir + "npu-setup.toml"
)

// k0s is a release up to 1.35 with containerd 1.x, and a later one with 2.x.
func k0s(release testnode.Release, version, plugin string) testnode.Engine {
	const main, merged = "/etc/k0s/containerd.toml", "/run/k0s/containerd-cri.toml"
	engine := testnode.Engine{
		Release: release, Program: "/var/lib/k0s/bin/containerd", Socket: "/run/k0s/containerd.sock", Unit: "k0sworker", Config: main,
		State: "/run/k0s/containerd", Distribution: "k0s", Base: version + settings(plugin), Generated: main, Files: map[string]string{},
	}
	if release.IsVersion1() {
		engine.Generated = merged
		engine.Files[main] = "# k0s_managed=true\n" + version + "imports = [\"" + merged + "\"]\n"
	}
	return engine
}

func TestThePodWaitsForItsEndpointAndThenBecomesReady(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pod.Annotate(node.AnnotationEndpoint, "")
	n.pod.Start()
	testtool.Contains(t, n.Await(node.OCIRuntime, node.StepWaiting).Message, node.AnnotationEndpoint)
	testtool.Equal(t, "ready", n.pod.Ready(), false)
	testtool.Contains(t, n.pod.Log("config"), "problems=0")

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
	testtool.Equal(t, "files after the pod has gone", snapshot(t, n.Node), files)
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
	n.Eventually("the repair", func() bool {
		return n.Read(configPath) == installed && n.Read(binary) == testnode.RuntimeProgram("7.3.0")
	})
	testtool.Equal(t, "restarts", n.restarts(), 1)
}

func TestANewRuntimeReplacesTheProgramsAndKeepsAnEditedMountList(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pass(node.StepReady)
	n.File(baseList, "/opt/site\n")
	n.newPod("", testnode.RuntimeFiles("26.1.0")...)
	n.pass(node.StepReady)
	testtool.Equal(t, "the program", n.Read(binary), testnode.RuntimeProgram("26.1.0"))
	testtool.Equal(t, "restarts", n.restarts(), 1)

	// A later edit by someone else outlives removal, too.
	const later = "\n[debug]\n  level = \"warn\"\n"
	n.File(configPath, n.Read(configPath)+later)
	written := snapshot(t, n.Node)[configPath]
	n.pass(node.StepReady)
	testtool.Equal(t, "the configuration's last write", snapshot(t, n.Node)[configPath], written)
	testtool.Contains(t, remove(t, n.Node, 0), "leaves "+baseList+": it has been edited")
	testtool.Equal(t, "the configuration", n.Read(configPath), version2+later)
	testtool.Equal(t, "base.list", n.Read(baseList), "/opt/site\n")
	testtool.Equal(t, "the program", n.Read(binary), "")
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
	testtool.Contains(t, remove(t, n.Node, 0), binary+": handler ascend, which npu-setup did not add, runs it")
	testtool.Equal(t, "commands", n.Calls(""), nil)
	for file, text := range engine.Files {
		testtool.Equal(t, file, n.Read(file), text)
	}
}

func TestRemovalKeepsTheProgramWhileContainersNeedIt(t *testing.T) {
	t.Parallel()
	// As k0s, MicroK8s and older k3s do, only the command line names the state directory.
	engine := stock(testnode.Containerd1, version2)
	engine.State = "/run/site/containerd"
	n := startEngine(t, engine, "")
	n.pass(node.StepReady)
	files := snapshot(t, n.Node)
	testtool.Contains(t, remove(t, n.Node, 0, "--dry-run"), "-# BEGIN npu-setup", "would delete "+binary)
	testtool.Equal(t, "files after a dry run", snapshot(t, n.Node), files)

	n.InstallDriver("25.3.RC1")
	release := n.Hold("python")
	testtool.Contains(t, remove(t, n.Node, 1), "python (pid")
	testtool.Equal(t, "the program", n.Read(binary), testnode.RuntimeProgram("7.3.0"))
	release()

	// containerd clears a bundle that has no shim when it restarts, but not before the first run has seen it.
	const bundle = "/run/site/containerd/io.containerd.runtime.v2.task/k8s.io/abc"
	n.File(bundle+"/runtime", binary)
	testtool.Contains(t, remove(t, n.Node, 0), binary+": running containers need it to stop (container abc); run remove again")
	testtool.Equal(t, "the configuration", n.Read(configPath), version2)
	testtool.Equal(t, "the program", n.Read(binary), testnode.RuntimeProgram("7.3.0"))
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
		testtool.Contains(t, remove(t, n.Node, 1, restart), "default handler ascend")
		testtool.Equal(t, "the configuration", n.Read(configPath), config)
	}
	testtool.Equal(t, "restarts", n.restarts(), 1)
}

func TestADryRunPrintsTheEditAndWritesNothing(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	files := snapshot(t, n.Node)
	output, exit := n.pod.Once("--dry-run")
	testtool.Equal(t, "the exit code", exit, 0)
	testtool.Contains(t, output, "would write "+binary, "+BinaryName = '"+binary+"'", "would reconfigure and restart containerd")
	testtool.Equal(t, "files", snapshot(t, n.Node), files)
	testtool.Equal(t, "commands", n.Calls(""), nil)
}

func TestARuntimeThatWasThereBeforeComesBackOnRemoval(t *testing.T) {
	t.Parallel()
	engine := stock(testnode.Containerd1, version2)
	engine.Files[binary], engine.Files[runtimeDir+"/ascend-docker-hook"] = "the site's own build", "its hook"
	n := startEngine(t, engine, "")
	n.pass(node.StepReady)
	testtool.Equal(t, "the program", n.Read(binary), testnode.RuntimeProgram("7.3.0"))
	remove(t, n.Node, 0)
	n.hasItsOwnFiles()
}

func TestAMountListThatWouldFailEveryJobIsRefusedUntilItIsMended(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.InstallDriver("25.3.RC1")
	n.chmod("/usr/local/Ascend", 0o775)
	n.pass(node.StepUnsupported, "/usr/local/Ascend may be written by its group", "correct that on the host")
	n.hasItsOwnFiles()
	n.chmod("/usr/local/Ascend", 0o755)
	n.Delete("/usr/local/dcmi")
	n.Symlink("/usr/local/dcmi", "/usr/local/Ascend/driver/lib64")
	n.pass(node.StepReady, "/usr/local/dcmi is a symlink", "ASCEND_ALLOW_LINK")
}

func (n *runtimeNode) chmod(hostPath string, mode fs.FileMode) {
	n.t.Helper()
	testtool.Must(n.t, os.Chmod(n.Path(hostPath), mode))
}
