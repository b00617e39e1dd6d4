package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/fn/version"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

var update = flag.Bool("update", false, "Rewrite the expected policies")

// addServers adds nodes without kubelets, labelled as an administrator of MindCluster or npu-feature-discovery would.
func (w *world) addServers() {
	w.t.Helper()
	for name, chip := range map[string]node.Chip{"train-1": node.Chip910B, "train-2": node.Chip910B, "infer": node.Chip310P} {
		labels := map[string]string{
			ascend.LabelAccelerator: chip.Accelerator(), ascend.LabelWorker: ascend.WorkerValue, node.LabelPresent: "",
			node.LabelRuntime: "containerd", "example.com/monitored": "true",
		}
		if chip == node.Chip910B {
			labels[ascend.LabelAcceleratorType] = "module-910b-8"
		}
		_, err := w.AddNode(w.ctx, testcluster.Node{Name: name, Labels: labels})
		w.must(err)
	}
}

// export runs the command, and saves what it prints.
func (w *world) export(flags ...string) (file, text string) {
	w.t.Helper()
	text = w.npu(append([]string{"export"}, flags...)...).exits(exitOK).stdout.String()
	file = filepath.Join(w.t.TempDir(), "policy.yaml")
	w.must(os.WriteFile(file, []byte(text), 0o644))
	return file, text
}

func TestExportThenAdoptLosesNoSetting(t *testing.T) {
	for name, ownedFrom := range map[string]int{"manifests": 99, "chart": 99, "operator": 2} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.addServers()
			w.create("testdata/earlier/"+name+".yaml", ownedFrom)
			w.create("testdata/earlier/tenant.yaml", 99)

			w.grant("exporter", "npu-status", "npu-policy", "npu-export")
			file, text := w.export("--as", "exporter")
			// These two follow the programs that run the test.
			text = strings.ReplaceAll(text, "npu-agent:"+version.String(), "npu-agent:VERSION")
			text = regexp.MustCompile(`kubernetesVersion: "1\.\d+"`).ReplaceAllString(text, "kubernetesVersion: SERVER")
			expectedFile := "testdata/earlier/" + name + ".expected.yaml"
			if *update {
				w.must(os.WriteFile(expectedFile, []byte(text), 0o644))
			}
			expected, err := os.ReadFile(expectedFile)
			w.must(err)
			if diff := cmp.Diff(string(expected), text); diff != "" {
				t.Errorf("the policy is not %s:\n%s", expectedFile, diff)
			}

			r := w.npu("adopt", file, "-o", "wide").exits(exitOK,
				"are left alone. If one is yours, pass --trust-namespace: DaemonSet team/ascend-device-plugin DaemonSet team/mindio-acp")
			for _, unwanted := range []string{"evil.example.com", "team/npu-operator", "reboot", "are lost", "older release"} {
				if strings.Contains(r.String(), unwanted) {
					t.Errorf("the plan has %q", unwanted)
				}
			}
		})
	}
}

func TestExportReadsOurLiveStackWithItsHandEdits(t *testing.T) {
	w := newWorld(t)
	file := w.sync(noExtras + "kubernetesVersion: '1.34'\ndriver: {version: 25.5.0}\npools: [{name: infer, chip: 310P}]")
	w.create("testdata/earlier/tenant.yaml", 99)
	original, err := os.ReadFile(file)
	w.must(err)
	w.grant("exporter", "npu-status", "npu-policy", "npu-export")
	_, text := w.export("--as", "exporter")
	sameObjects(t, original, []byte(text))
	const onlyWhatDiffers = `driver: version: "25.5.0" mindiotft: managed: false mindioacp: managed: false rscontroller: managed: false ` +
		`pools: - name: infer chip: "310P"`
	if !regexp.MustCompile(`spec: kubernetesVersion: \S+ ` + onlyWhatDiffers + "$").MatchString(strings.Join(strings.Fields(text), " ")) {
		t.Errorf("want only what differs from the defaults:\n%s", text)
	}

	plugin := kinds.NewID(kinds.DaemonSet, "kube-system", "ascend-device-plugin-infer")
	w.must(w.client.Patch(w.ctx, plugin, types.JSONPatchType, []byte(`[
		{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "-hotReset=0"},
		{"op": "add", "path": "/metadata/labels/kustomize.toolkit.fluxcd.io~1name", "value": "npu"},
		{"op": "add", "path": "/spec/template/metadata/annotations", "value": {"kubectl.kubernetes.io/restartedAt": "now"}}]`)))
	r := w.npu("export", "-o", "json").exits(exitOK, "DaemonSet team/mindio-acp: its namespace may be")
	spec := decode[policy.NPUClusterPolicy](r).Spec
	i := slices.IndexFunc(spec.Pools, func(pool policy.Pool) bool { return pool.Name == "infer" })
	if i < 0 || spec.Pools[i].DevicePlugin.Flags["hotReset"] != "0" || len(spec.DevicePlugin.Flags)+len(spec.Patches) > 0 {
		t.Errorf("want the edited flag in its pool, and nothing else: %+v", spec)
	}
}

// No step changes the stack, so they share it.
func TestAdoptRefusesBeforeItChangesAnything(t *testing.T) {
	w := newWorld(t)
	w.addServers()
	w.create("testdata/earlier/chart.yaml", 99)
	file, _ := w.export()
	t.Run("a downgrade and lost settings, until each is accepted", func(t *testing.T) { adoptBlocksOnLosses(w.in(t)) })
	t.Run("a user who lacks a right", func(t *testing.T) { adoptAsksForItsRights(w.in(t), file) })
	t.Run("a controller that would stall it", func(t *testing.T) { adoptRefusesAnOldController(w.in(t), file) })
}

func adoptBlocksOnLosses(w *world) {
	file := policyFile(w.t, noExtras+"driver: {managed: false}")
	const plugin = "DaemonSet kube-system/ascend-device-plugin-daemonset: "
	w.npu("adopt", file, "--apply").exits(exitFailed,
		"or pass --allow-downgrade: "+plugin+"image of device-plugin-01 changes from "+
			"registry.example.com/ascendhub/ascend-k8sdeviceplugin:v26.1.0 to hub.oepkgs.net/openfuyao/ascendhub/ascend-k8sdeviceplugin:v7.3.0",
		plugin+"flag hotReset (0) is dropped", plugin+"variable MOUNT_BY_RUNTIME_FOR_DP is dropped", plugin+"pull secret regcred is dropped",
		plugin+"mount at /usr/local/faultCode.json", "Deployment mindx-dl/clusterd: limit on memory changes from 8Gi to 1Gi",
		"volcano-scheduler-configmap: argument grace-over-time changes from 120 to 900",
		"no component stands for them. They keep running, and no policy will describe them: Deployment mindx-dl/dashboard",
		"nothing was changed")
	for flag, left := range map[string]string{"--allow-downgrade": "--accept-losses", "--accept-losses": "--allow-downgrade"} {
		blockers := decode[plan.Plan](w.npu("adopt", file, flag, "-o", "json").exits(exitFailed)).Blockers
		if len(blockers) != 1 || !strings.Contains(blockers[0].Text, left) {
			w.t.Errorf("with %s, want only %s left to accept: %+v", flag, left, blockers)
		}
	}
	r := w.npu("adopt", file, "--allow-downgrade", "--accept-losses").exits(exitOK, "flag hotReset (0) is dropped",
		"Keep its record for now", "Deployment mindx-dl/infer-operator-manager Deployment mindx-dl/dashboard helm get manifest -n mindx-dl")
	if strings.Contains(r.String(), "delete secret") {
		w.t.Error("the plan advises deleting the only record of the inference operator")
	}
}

func adoptAsksForItsRights(w *world, file string) {
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: almost, labels: {test: x}}, rules: [
 {apiGroups: [apps], resources: [daemonsets], verbs: [delete]},
 {apiGroups: ["*"], resources: ["*"], verbs: [get, list, create, update, patch]}]}`)
	w.bind("ann", "almost")
	backups := w.t.TempDir()
	r := w.npu("adopt", file, "--apply", "--backup-dir", backups, "--as", "ann", "-o", "json").exits(exitNoAccess, "you may not")
	missing := words.Each(decode[plan.Plan](r).MissingRights)
	for _, want := range []string{"delete pods in namespace kube-system", "escalate clusterroles.rbac.authorization.k8s.io"} {
		if !slices.Contains(missing, want) {
			w.t.Errorf("%q is not among the missing rights: %q", want, missing)
		}
	}
	if made, _ := os.ReadDir(backups); len(made) > 0 || w.node("infer").Pool() != "" {
		w.t.Error("it changed something")
	}
}

func adoptRefusesAnOldController(w *world, file string) {
	for _, tag := range []string{"v1.24.17", "v1.25.5", "v1.25.6", "v1.26.0-rke2r1", "v1.26.1", "v1.27.0", "latest"} {
		w.apply(fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: kube-system, "+
			"labels: {component: kube-controller-manager}}, spec: {containers: [{name: main, image: 'controllers:%[1]s'}]}}", tag))
	}
	w.npu("adopt", file, "--apply").exits(exitFailed,
		"Upgrade the control plane first: v1.24.17 is 1.24.17 v1.25.5 is 1.25.5 v1.26.0-rke2r1 is 1.26.0 error: blocked")
}
