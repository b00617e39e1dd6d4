package e2e

import (
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
)

var npuNodes = []string{"train-1", "train-2", "infer-1"}

// The steps build on each other, so they are one test.
func TestAnEngineerInstallsGrowsRepairsUpgradesAndRemovesTheStack(t *testing.T) {
	s := newSite(t)
	s.writePolicyAndMirror()
	s.install()
	busy := s.startJob()
	s.addPool()
	s.loseCard()
	s.upgradeAroundJob(busy)
	s.uninstall()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// changed checks all that has been run on a server to change its driver or restart its engine.
func (s *site) changed(name string, want ...string) {
	s.t.Helper()
	var got []string
	for _, call := range s.servers[name].Calls("driver ", "systemctl restart") {
		got = append(got, strings.Join(strings.Fields(call)[:3], " "))
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(s.t, "changes to "+name, got, want)
}

const (
	installed = "driver " + oldDriver + " --full"
	upgraded  = "driver " + newDriver + " --upgrade"
	restarted = "systemctl restart containerd"
)

func (s *site) hasHandlers(name string, want ...string) {
	s.t.Helper()
	got, err := s.servers[name].handlers(s.t.Context())
	must(s.t, err)
	equal(s.t, "the handlers of "+name, got, want)
}

func (s *site) writePolicyAndMirror() {
	s.run("npu-render version", version)
	s.run("npu-render init --kubernetes-version 1.34 --driver-version " + oldDriver + " --mirror " + s.mirror.host + "/npu >policy.yaml")
	s.edit("# devices: 8", "devices: 8")
	s.run("npu-render validate --strict policy.yaml")
	s.run("npu-render images --format packages policy.yaml", "Ascend-hdk-910b-npu-driver_"+oldDriver, "/tmp/driver_pkg")
	ours := s.mirror.host + "/npu/npu-agent:" + version
	s.run("npu-render images --format crane policy.yaml >copies", "Push it to "+ours)
	s.mirror.pushLayout(ours, filepath.Join(s.home, "image"))
	s.mirror.fill(s.run("cat copies"))
}

// install starts from one bare server, one that has the driver, and one without NPUs.
func (s *site) install() {
	s.servers["train-2"].InstallDriver(oldDriver)
	s.join("control-1", "", 0)
	s.join("train-1", node.Chip910B, 8)
	s.join("train-2", node.Chip910B, 8)
	s.start("kubectl npu status").exits(4)

	s.sync(2)
	s.run("kubectl npu status", "2 of 2 NPU nodes ready, 16 of 16 cards healthy")
	s.changed("control-1")
	s.changed("train-1", installed, restarted)
	s.changed("train-2", restarted)
	for _, name := range []string{"train-1", "train-2"} {
		s.hasHandlers(name, "ascend", "runc")
		equal(s.t, "the taints of "+name, s.node(name).Spec.Taints, nil)
	}
	// The agent's user, mounts and service account are enough for all that it tries.
	logs := s.run("kubectl -n npu-system logs -l npu.openfuyao.com/component=agent --tail=-1", `"msg":"started"`)
	if strings.Contains(logs, "permission denied") || strings.Contains(logs, "forbidden") {
		s.t.Fatal("an agent was refused something")
	}
}

func (s *site) addPool() {
	before := s.kubelets.Starts()
	s.run("cp policy.yaml merged.yaml")
	s.edit("  pools:\n", "  pools:\n  - {name: infer, chip: 310P, devices: 4}\n")
	s.run("npu-render diff merged.yaml policy.yaml", "ascend-device-plugin-infer")
	s.sync(2)
	s.join("infer-1", node.Chip310P, 4)
	s.wait(3)
	s.run("kubectl npu status", "3 of 3 NPU nodes ready, 20 of 20 cards healthy", "infer-1 infer 310P True")

	after := s.kubelets.Starts()
	maps.DeleteFunc(after, func(pod string, _ int) bool { return strings.HasPrefix(pod, "infer-1 ") })
	equal(s.t, "the starts of the other nodes' pods", after, before)
	s.changed("train-1", installed, restarted)
	s.changed("train-2", restarted)
	s.changed("infer-1", installed, restarted)
}

func (s *site) loseCard() {
	s.servers["train-2"].Unplug(1)
	s.run("kubectl wait node/train-2 --for=condition=NPUReady=false --timeout=2m")
	s.start("kubectl npu status").exits(1, "2 of 3 NPU nodes ready, 19 of 20 cards healthy",
		"node train-2:", "[DevicesMissing]", "next: run npu-smi", "the PCI bus has lost")
	s.servers["train-2"].Cards(node.Chip910B, 1)
	s.wait(3)
}

func (s *site) upgradeAroundJob(busy string) {
	changes := map[string][]string{"train-1": {installed, restarted}, "train-2": {restarted}, "infer-1": {installed, restarted}}
	s.edit(oldDriver, newDriver)
	s.sync(3)
	s.run("kubectl npu upgrade", "team/training")
	for _, name := range npuNodes {
		s.changed(name, changes[name]...)
	}

	upgrade := s.start("kubectl npu upgrade --max-unavailable 2 --timeout 4m --apply")
	for _, name := range npuNodes {
		if name != busy {
			s.servers[name].Eventually("the upgrade of "+name, func() bool {
				return s.servers[name].Step(node.Driver).Installed == newDriver && !s.node(name).Spec.Unschedulable
			})
		}
	}
	upgrade.says(busy + ": waiting for")
	equal(s.t, "the job's node", s.jobsNode(), busy)
	equal(s.t, "the cordon of "+busy, s.node(busy).Spec.Unschedulable, true)
	s.changed(busy, changes[busy]...)
	s.start("kubectl npu uninstall --apply").exits(1, "team/training")

	s.run("kubectl -n team delete pod training")
	upgrade.exits(0)
	s.wait(3)
	s.run("kubectl npu status --strict --policy policy.yaml", "3 of 3 NPU nodes ready")
	for _, name := range npuNodes {
		s.changed(name, append(changes[name], upgraded)...)
		equal(s.t, "the cordon of "+name, s.node(name).Spec.Unschedulable, false)
	}
}

func (s *site) uninstall() {
	s.run("kubectl npu uninstall --timeout 4m --apply")
	s.start("kubectl npu status").exits(4)
	kinds := map[string]bool{}
	for line := range strings.Lines(s.run("kubectl get -k rendered --ignore-not-found -o name")) {
		kinds[path.Dir(line)] = true
	}
	equal(s.t, "the kinds that stay", slices.Sorted(maps.Keys(kinds)), []string{"customresourcedefinition.apiextensions.k8s.io", "namespace"})
	for name, server := range s.servers {
		s.hasHandlers(name, "runc")
		equal(s.t, "containerd's configuration on "+name, server.Read(engineConfig), stockConfig)
		n := s.node(name)
		equal(s.t, "the labels of "+name, slices.Sorted(maps.Keys(n.Labels)), []string{
			"kubernetes.io/arch", "kubernetes.io/hostname", "kubernetes.io/os",
		})
		equal(s.t, "the annotations of "+name, slices.Sorted(maps.Keys(n.Annotations)), []string{
			"node.alpha.kubernetes.io/ttl", simulation.Annotation,
		})
		equal(s.t, "the number of conditions of "+name, len(n.Status.Conditions), 1)
	}
	for _, name := range npuNodes {
		equal(s.t, "the driver that stays on "+name,
			strings.Contains(s.servers[name].Read("/usr/local/Ascend/driver/version.info"), newDriver), true)
	}
}
