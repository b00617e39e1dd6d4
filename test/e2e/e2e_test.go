package e2e

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/test/rig/engineer"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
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

// equal ends the test on a difference, since each step builds on the last.
func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	testtool.Must(t, testtool.Diff(what, got, want))
}

// expectChanges checks all that has been run on a server to change its driver or restart its engine.
func (s *site) expectChanges(name string, want ...string) {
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

func (s *site) writePolicyAndMirror() {
	s.Run("npu-render version", engineer.Version)
	s.Run("npu-render init --kubernetes-version 1.34 --driver-version " + oldDriver + " --mirror " + s.mirror.host + "/npu >policy.yaml")
	s.Edit("# pools:\n  # - name: main\n  #   chip: \"910B\"\n  #   devices: 8", "pools:\n  - {name: default, chip: 910B, devices: 8}")
	s.Run("npu-render validate --strict policy.yaml")
	s.Run("npu-render images --format packages policy.yaml", "Ascend-hdk-910b-npu-driver_"+oldDriver, "/tmp/driver_pkg")
	s.Run("npu-render images --format crane policy.yaml >copies")
	s.mirror.fill(s.Run("cat copies"))
}

// install starts from one bare server, one that has the driver, and one without NPUs.
func (s *site) install() {
	s.servers["train-2"].InstallDriver(oldDriver)
	s.join("control-1", "", 0)
	s.join("train-1", node.Chip910B, 8)
	s.join("train-2", node.Chip910B, 8)
	s.Start("kubectl npu status").Exits(4)

	s.sync(2)
	s.Run("kubectl npu status", "2 of 2 NPU nodes ready, 16 of 16 cards healthy")
	s.expectChanges("control-1")
	s.expectChanges("train-1", installed, restarted)
	s.expectChanges("train-2", restarted)
}

func (s *site) addPool() {
	before := s.kubelets.Starts()
	s.Run("cp policy.yaml merged.yaml")
	s.Edit("  pools:\n", "  pools:\n  - {name: infer, chip: 310P, devices: 4}\n")
	s.Run("npu-render diff merged.yaml policy.yaml", "ascend-device-plugin-infer")
	s.sync(2)
	s.join("infer-1", node.Chip310P, 4)
	s.wait(3)
	s.Run("kubectl npu status", "3 of 3 NPU nodes ready, 20 of 20 cards healthy", "infer-1 infer 310P True")

	after := s.kubelets.Starts()
	maps.DeleteFunc(after, func(pod string, _ int) bool { return strings.HasPrefix(pod, "infer-1 ") })
	equal(s.t, "the starts of the other nodes' pods", after, before)
	s.expectChanges("train-1", installed, restarted)
	s.expectChanges("train-2", restarted)
	s.expectChanges("infer-1", installed, restarted)
}

func (s *site) loseCard() {
	s.servers["train-2"].Unplug(1)
	s.Run("kubectl wait node/train-2 --for=condition=NPUReady=false --timeout=2m")
	s.Start("kubectl npu status").Exits(1, "2 of 3 NPU nodes ready, 19 of 20 cards healthy",
		"node train-2:", "[DevicesMissing]", "next: run npu-smi", "the PCI bus has lost")
	s.servers["train-2"].Cards(node.Chip910B, 1)
	s.wait(3)
}

func (s *site) upgradeAroundJob(busy string) {
	changes := map[string][]string{"train-1": {installed, restarted}, "train-2": {restarted}, "infer-1": {installed, restarted}}
	s.Edit(oldDriver, newDriver)
	s.sync(3)
	s.Run("kubectl npu upgrade", "team/training")
	for _, name := range npuNodes {
		s.expectChanges(name, changes[name]...)
	}

	upgrade := s.Start("kubectl npu upgrade --max-unavailable 2 --timeout 4m --apply")
	for _, name := range npuNodes {
		if name != busy {
			s.servers[name].Eventually("the upgrade of "+name, func() bool {
				return s.servers[name].Step(node.Driver).Installed == newDriver && !s.node(name).Spec.Unschedulable
			})
		}
	}
	upgrade.Says(busy + ": waiting for")
	equal(s.t, "the job's node", s.jobsNode(), busy)
	equal(s.t, "the cordon of "+busy, s.node(busy).Spec.Unschedulable, true)
	s.expectChanges(busy, changes[busy]...)
	s.Start("kubectl npu uninstall --apply").Exits(1, "team/training")

	s.Run("kubectl -n team delete pod training")
	upgrade.Exits(0)
	s.wait(3)
	s.Run("kubectl npu status --strict --policy policy.yaml", "3 of 3 NPU nodes ready")
	for _, name := range npuNodes {
		s.expectChanges(name, append(changes[name], upgraded)...)
		equal(s.t, "the cordon of "+name, s.node(name).Spec.Unschedulable, false)
	}
}

func (s *site) uninstall() {
	s.Run("kubectl npu uninstall --timeout 4m --apply")
	s.Start("kubectl npu status").Exits(4)
	kinds := map[string]bool{}
	for line := range strings.Lines(s.Run("kubectl get -k rendered --ignore-not-found -o name")) {
		kinds[path.Dir(line)] = true
	}
	equal(s.t, "the kinds that stay", slices.Sorted(maps.Keys(kinds)), []string{"customresourcedefinition.apiextensions.k8s.io", "namespace"})
	s.expectChanges("control-1")
	for name := range s.servers {
		n := s.node(name)
		equal(s.t, "the labels of "+name, slices.Sorted(maps.Keys(n.Labels)), []string{
			"kubernetes.io/arch", "kubernetes.io/hostname", "kubernetes.io/os",
		})
		delete(n.Annotations, deviceinfo.BaseAnnotation) // It is the device plugin's, and uninstall says that it stays.
		equal(s.t, "the annotations of "+name, slices.Sorted(maps.Keys(n.Annotations)), []string{
			"node.alpha.kubernetes.io/ttl", simulation.Annotation,
		})
		equal(s.t, "the number of conditions of "+name, len(n.Status.Conditions), 1)
	}
}
