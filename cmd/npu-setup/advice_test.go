package main

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// advice is what a refusal says, and what a user who reads it does.
type advice struct {
	// state defaults to Unsupported.
	state   node.StepState
	phrases []string
	do      func(n *runtimeNode, message string)
}

// isRefused makes a pass that must end in that state, run no command and write to none of the engine's files.
func (n *runtimeNode) isRefused(state node.StepState, phrases ...string) {
	n.t.Helper()
	engineFiles := func() map[string]string {
		files := snapshot(n.t, n.Node)
		maps.DeleteFunc(files, func(file, _ string) bool { return !strings.Contains(file, ".toml") })
		return files
	}
	files, calls := engineFiles(), n.Calls("")
	n.pass(state, phrases...)
	testtool.Equal(n.t, "the engine's files after the refusal", engineFiles(), files)
	testtool.Equal(n.t, "commands after the refusal", n.Calls(""), calls)
}

// follow meets a refusal, takes its advice, and must end with a working handler.
func (n *runtimeNode) follow(a advice) {
	n.t.Helper()
	n.isRefused(cmp.Or(a.state, node.StepUnsupported), a.phrases...)
	a.do(n, n.Step(node.OCIRuntime).Message)
	n.pass(node.StepReady)
	testtool.Equal(n.t, "the program", n.program(), binary)
}

// write is an edit by the user, which removal has to keep.
func (n *runtimeNode) write(file, text string) {
	n.File(file, text)
	if n.engine.Files != nil {
		n.engine.Files[file] = text
	}
}

// advisedHandler writes the settings that a message gives for the handler ascend as an inline table.
func advisedHandler(message string) string {
	_, ours, _ := strings.Cut(message, "give the handler ascend ")
	ours, _, _ = strings.Cut(ours, ";")
	return "{" + strings.Join(regexp.MustCompile(`[\w.]+ = ("[^"]*"|true|false)`).FindAllString(ours, -1), ", ") + "}"
}

func appendHandler(file string) func(*runtimeNode, string) {
	return func(n *runtimeNode, message string) {
		testtool.Contains(n.t, message, "by hand")
		text := strings.NewReplacer("{", "", "}", "", ", ", "\n").Replace(advisedHandler(message))
		n.write(file, n.Read(file)+tables(criV2, "[HANDLERS.ascend]\n")+text+"\n")
	}
}

var keepOrAddByHand = advice{
	phrases: []string{"already runs under " + stockRuntime, "to keep that, set ociRuntime.managed: false", "in " + configPath},
	do:      appendHandler(configPath),
}

func copyOver(template, why string) *advice {
	return &advice{phrases: []string{template + " cannot be edited safely", why}, do: func(n *runtimeNode, message string) {
		testtool.Contains(n.t, message, "Make it a copy of "+n.engine.Generated)
		n.write(template, n.Read(n.engine.Generated))
	}}
}

func restartByHand(why, unit string) advice {
	return advice{phrases: []string{why, "set ociRuntime.restart: never"}, do: func(n *runtimeNode, _ string) {
		n.newPod("ociRuntime: {restart: never}")
		n.pass(node.StepWaiting, "yourself")
		n.RestartUnit(unit)
	}}
}

// awaitK0s waits until k0s has restarted containerd for a changed drop-in.
func (n *runtimeNode) awaitK0s(program string) {
	n.Eventually("k0s to restart containerd", func() bool { return n.program() == program })
}

func withoutSystemd(n *runtimeNode) { n.Delete("/run/systemd/system") }

func TestTheAdviceOfEachRefusalEndsIt(t *testing.T) {
	t.Parallel()
	onlyKata := strings.Replace(version2, "io.containerd.runc.v2", "io.containerd.kata.v2", 1)
	plain := func() testnode.Engine { return stock(testnode.Containerd1, version2) }
	oldK0s := func() testnode.Engine { return fromK0s(t, testnode.Containerd1, "") }
	inline := "version = 2\n[" + criV2 + "]\ncontainerd = {runtimes = {runc = {runtime_type = \"io.containerd.runc.v2\"}%s}%s}\n"
	oldK3s := rancher("k3s", testnode.Containerd1, "k3s", version2, nil)
	oldK3s.K3s = testnode.K3s{Version: "v1.27.4+k3s1", NoBaseTemplate: true}
	for name, c := range map[string]struct {
		engine testnode.Engine
		policy string
		harm   func(*runtimeNode)
		advice advice
	}{
		"an inline table": {engine: stock(testnode.Containerd1, fmt.Sprintf(inline, "", "")), policy: defaultPolicy, advice: advice{
			phrases: []string{"inline table", "in " + configPath, `set default_runtime_name = "ascend"`, "Leave the restart to npu-setup"},
			do: func(n *runtimeNode, message string) {
				n.write(configPath, fmt.Sprintf(inline, ", ascend = "+advisedHandler(message), `, default_runtime_name = "ascend"`))
			},
		}},
		// 1.6 takes a relative pattern from its working directory, not from the file.
		"an import that containerd reads differently": {
			engine: stock(testnode.Containerd1, "imports = [\"conf.d/*.toml\"]\n"+version2),
			harm:   func(n *runtimeNode) { n.File("/etc/containerd/conf.d/a.toml", "oom_score = 7\n") },
			advice: advice{phrases: []string{"would also alter oom_score"}, do: appendHandler(configPath)},
		},
		"no handler to copy": {
			engine: stock(testnode.Containerd1, onlyKata),
			advice: advice{phrases: []string{"no settings to copy"}, do: appendHandler(configPath)},
		},
		"no systemd":             {engine: plain(), harm: withoutSystemd, advice: restartByHand("does not run systemd", "containerd")},
		"a restart that kills":   {engine: testnode.Engine{KillMode: "mixed"}, advice: restartByHand("KillMode=mixed", "containerd")},
		"a unit of another name": {engine: testnode.Engine{Unit: "site"}, advice: restartByHand("none of the services", "site")},
		"a runc that others may replace": {engine: plain(), harm: func(n *runtimeNode) { n.chmod("/usr/lib", 0o775) }, advice: advice{
			phrases: []string{"/usr/lib may be written by its group", "correct that"},
			do:      func(n *runtimeNode, _ string) { n.chmod("/usr/lib", 0o755) },
		}},
		"a symlink for the logs": {
			engine: plain(), harm: func(n *runtimeNode) { n.Symlink("/var/log/ascend-docker-runtime", "/tmp") },
			advice: advice{
				phrases: []string{"a symlink in /var/log/ascend-docker-runtime", "correct that"},
				do:      func(n *runtimeNode, _ string) { n.Delete("/var/log/ascend-docker-runtime") },
			},
		},
		"a mount list that others may write": {
			engine: plain(), harm: func(n *runtimeNode) { n.File(baseList, "/usr/local/dcmi\n"); n.chmod(baseList, 0o666) },
			advice: advice{
				phrases: []string{baseList + " may be written", "correct that"}, do: func(n *runtimeNode, _ string) { n.chmod(baseList, 0o644) },
			},
		},
		"the default in a k3s template": {
			engine: rancher("k3s", testnode.Containerd1, "k3s", version2, nil), policy: defaultPolicy,
			advice: *copyOver(k3sTemplate, "default_runtime_name"),
		},
		"a k3s without a base template": {engine: oldK3s, advice: *copyOver(k3sTemplate, "1.27.4 have no base template")},
		"a MicroK8s without its template": {
			engine: fromMicroK8s(t, testnode.Containerd1, ""), harm: func(n *runtimeNode) { n.Delete(snapTemplate) },
			advice: *copyOver(snapTemplate, "it does not exist"),
		},
		"no handler to copy on k3s": {
			engine: rancher("k3s", testnode.Containerd1, "k3s", onlyKata, nil),
			advice: advice{phrases: []string{"in the template of", "Then restart k3s"}, do: func(n *runtimeNode, message string) {
				n.File(k3sTemplate, callsBase)
				appendHandler(k3sTemplate)(n, message)
				n.RestartUnit("k3s")
			}},
		},
		"k0s without systemd": {engine: oldK0s(), harm: withoutSystemd, advice: advice{
			phrases: []string{"in a file of your own in /etc/k0s/containerd.d"},
			do: func(n *runtimeNode, message string) {
				n.File(k0sDir+"site.toml", "version = 2\n"+tables(criV2, "[HANDLERS]\nascend = ")+advisedHandler(message)+"\n")
				n.awaitK0s(binary)
			},
		}},
		"k0s that may not restart": {engine: oldK0s(), policy: "ociRuntime: {restart: never}", advice: advice{
			state: node.StepWaiting, phrases: []string{"k0s restarts containerd", "allow it"},
			do: func(n *runtimeNode, _ string) { n.newPod("") },
		}},
		"a later k0s drop-in": {
			engine: oldK0s(),
			harm: func(n *runtimeNode) {
				n.File(k0sDir+"site.toml", "version = 2\n"+tables(criV2, stockHandler))
				n.awaitK0s(stockRuntime)
			},
			advice: advice{phrases: []string{"rename it to 10-site.toml"}, do: func(n *runtimeNode, _ string) {
				n.File(k0sDir+"10-site.toml", n.Read(k0sDir+"site.toml"))
				n.Delete(k0sDir + "site.toml")
			}},
		},
		"a damaged drop-in of ours": {
			engine: setups["k3s with drop-ins"].engine(t, testnode.Containerd2, ""),
			harm:   func(n *runtimeNode) { n.File(setups["k3s with drop-ins"].edited, "version = 3\nplugins = {}\n") },
			advice: advice{
				phrases: []string{"npu-setup.toml is damaged", "delete it"},
				do:      func(n *runtimeNode, _ string) { n.Delete(setups["k3s with drop-ins"].edited) },
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := startEngine(t, c.engine, c.policy)
			if c.harm != nil {
				c.harm(n)
			}
			n.follow(c.advice)
			if c.policy == defaultPolicy {
				testtool.Equal(t, "the default", n.live().Table("containerd").Text("defaultRuntimeName"), "ascend")
			}
		})
	}
}

func TestTheAdviceOfARefusedRemovalEndsIt(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	n.pass(node.StepReady)
	withoutSystemd(n)
	testtool.Contains(t, remove(t, n.Node, 1), "npu-setup remove --host-root=/ --restart=never")
	testtool.Contains(t, remove(t, n.Node, 1, "--restart=never"), "restart containerd yourself")
	n.RestartUnit("containerd")
	remove(t, n.Node, 0)
	n.hasItsOwnFiles()

	n = startEngine(t, fromK0s(t, testnode.Containerd1, ""), "")
	n.pass(node.StepReady)
	withoutSystemd(n)
	testtool.Contains(t, remove(t, n.Node, 1), "delete "+k0sDropIn+" by hand")
	n.Delete(k0sDropIn)
	n.awaitK0s("")
	remove(t, n.Node, 0)
	n.hasItsOwnFiles()
}

// This is the advice for Talos, other engines, an unknown configuration version, and a host that has the runtime as its default.
func TestAnUnmanagedRuntimeLeavesNoPodToRefuseAndNoneThatNeedsTheHandler(t *testing.T) {
	t.Parallel()
	const unmanaged = "ociRuntime: {managed: false}"
	objects := render(unmanaged).Objects
	if slices.ContainsFunc(objects, func(o fn.Object) bool { return o.Component == node.OCIRuntime }) {
		t.Error("the runtime's installer is still rendered")
	}
	testtool.Equal(t, "the device plugin's class", rendered(t, node.DevicePlugin, unmanaged).RuntimeClassName, nil)
}
