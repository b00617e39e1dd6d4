//go:build vendorsuite

package mindcluster

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// vendorFiles returns the files below VENDOR_FILES that match each pattern, and fails with a list of the patterns that match none.
func vendorFiles(t *testing.T, patterns ...string) (files []string) {
	t.Helper()
	dir := os.Getenv("VENDOR_FILES")
	if dir == "" {
		t.Skip("VENDOR_FILES names no directory with MindCluster's manifests and charts; see docs/contributing/kubectl-npu.md")
	}
	var missing []string
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(dir, pattern))
		testtool.Must(t, err)
		if files = append(files, found...); len(found) == 0 {
			missing = append(missing, pattern)
		}
	}
	if len(missing) > 0 {
		t.Fatalf("%s lacks %s; see docs/contributing/kubectl-npu.md", dir, strings.Join(missing, ", "))
	}
	return files
}

// site is a control plane with two 910B servers and a 310P one, labelled as the vendor's guide says. No pod runs.
type site struct{ *testcluster.Cluster }

func newSite(t *testing.T) site {
	s := site{testcluster.New(t, testcluster.Options{Controllers: []string{}})}
	for name, chip := range map[string]ascend.Chip{"train-1": ascend.Chip910B, "train-2": ascend.Chip910B, "infer": ascend.Chip310P} {
		labels := map[string]string{ascend.LabelWorker: ascend.WorkerValue, ascend.LabelAccelerator: chip.Accelerator()}
		if chip == ascend.Chip910B {
			labels[ascend.LabelAcceleratorType] = "module-910b-8"
		}
		cards := corev1.ResourceList{corev1.ResourceName(chip.Resource()): resource.MustParse("8")}
		_, err := s.AddNode(t.Context(), testcluster.Node{Name: name, Labels: labels, Capacity: cards})
		testtool.Must(t, err)
	}
	return s
}

// run expects an exit code, and returns standard output.
func (s site) run(t *testing.T, code int, program string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), program, args...)
	home := t.TempDir() // For the caches of kubectl and Helm.
	command.Env = append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "HOME="+home)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != code {
		t.Fatalf("%s %q: %v, want exit code %d\n%s%s", filepath.Base(program), args, err, code, &stdout, &stderr)
	}
	return stdout.String()
}

func saved(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

func contains(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	folded := strings.Join(strings.Fields(text), " ")
	for _, want := range wanted {
		if !strings.Contains(folded, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, text)
		}
	}
}

// exportThenAdopt checks that the exported policy renders what is kept, and that adopt finds nothing lost.
// It returns that plan, and the one for a policy of our defaults, which must be blocked.
func (s site) exportThenAdopt(t *testing.T, kept ...string) (plan, planOfDefaults string) {
	plugin, renderer := testtool.Program(t, "kubectl-npu"), testtool.Program(t, "npu-render")
	exported := s.run(t, 0, plugin, "export")
	if strings.Contains(exported, "cannot express") {
		t.Errorf("the policy leaves settings out:\n%s", exported)
	}
	file := saved(t, exported)
	s.run(t, 0, renderer, "validate", file)
	contains(t, "what the policy renders", s.run(t, 0, renderer, "render", file), kept...)
	plan = s.run(t, 0, plugin, "adopt", file, "-o", "wide")
	defaults := saved(t, "{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, spec: {driver: {managed: false}}}")
	return plan, s.run(t, 1, plugin, "adopt", defaults)
}

func TestExportThenAdoptOnTheVendorsManifests(t *testing.T) {
	var manifests []byte
	for _, file := range vendorFiles(t, "manifests/*plugin*volcano*.yaml", "manifests/volcano*.yaml", "manifests/ascend-operator*.yaml",
		"manifests/clusterd*.yaml", "manifests/noded*.yaml", "manifests/npu-exporter*.yaml") {
		text, err := os.ReadFile(file)
		testtool.Must(t, err)
		manifests = append(append(manifests, "\n---\n"...), text...)
	}
	for pattern, edited := range map[string]string{
		`device-plugin\s+-useAscendDocker=true`: "$0 -hotReset=2",
		`-updateTime=5`:                         "-updateTime=30",
		`--worker-threads=6`:                    "--worker-threads=24",
		`"grace-over-time":"900"`:               `"grace-over-time":"120"`,
	} {
		original := regexp.MustCompile(pattern)
		if !original.Match(manifests) {
			t.Fatalf("no manifest has %s; are they those of 7.3.0?", pattern)
		}
		manifests = original.ReplaceAll(manifests, []byte(edited))
	}
	s, kubectl := newSite(t), testtool.Require(t, "kubectl")
	for _, namespace := range []string{ascend.Namespace, ascend.ClusterSystemNamespace} {
		s.run(t, 0, kubectl, "create", "namespace", namespace)
	}
	s.run(t, 0, kubectl, "apply", "-f", saved(t, string(manifests)))

	_, blocked := s.exportThenAdopt(t, "-hotReset=2", "-updateTime=30", "--worker-threads=24", `grace-over-time: "120"`,
		"image: ascend-k8sdeviceplugin:v7.3.0 imagePullPolicy: Never", "masterselector: dls-master-node", "path: /user/mindx-dl/ranktable",
		"name: ascend-device-plugin-310p", "acceleratorType: module-910b-8")
	contains(t, "the plan for our defaults", blocked, "flag hotReset (2) is dropped", "argument grace-over-time changes from 120 to 900")
}

// editedValues moves two images to another registry, changes flags and a limit, and adds the RDMA plugin.
const editedValues = `
ascend-device-plugin:
  image: {repository: registry.example.com/npu/ascend-k8sdeviceplugin}
  args: ["device-plugin -volcanoType=true -hotReset=0 -listWatchPeriod=10 --enable-healthz=true --healthz-address=11251"]
clusterd:
  image: {repository: registry.example.com/npu/clusterd}
  resources: {limits: {memory: 6Gi}}
k8s-rdma-shared-dev-plugin: {enabled: true}
ascend-for-volcano:
  controller:
    args: ["-c", "/vc-controller-manager --worker-threads=24 --enable-healthz=true"]
`

func TestExportThenAdoptOnTheVendorsChart(t *testing.T) {
	charts := vendorFiles(t, "chart/mindcluster-crds-deploy-tool-26.1.0.tgz", "chart/mindcluster-deploy-tool-26.1.0.tgz")
	helm, err := testtool.Find("helm")
	testtool.Must(t, err)
	s := newSite(t)
	s.run(t, 0, helm, "install", "mindcluster-crds", charts[0])
	s.run(t, 0, helm, "install", "mindcluster", charts[1], "--values", saved(t, editedValues))

	plan, blocked := s.exportThenAdopt(t, "-hotReset=0", "-listWatchPeriod=10", "--worker-threads=24", `memory: "6Gi"`,
		"image: registry.example.com/npu/clusterd:v26.1.0", "image: swr.cn-south-1.myhuaweicloud.com/ascendhub/noded:v26.1.0")
	contains(t, "the plan", plan, "replace Deployment mindx-dl/infer-operator-manager", "replace DaemonSet kube-system/rdma-shared-dp-ds")
	if strings.Contains(plan, "Keep its record") {
		t.Errorf("something of the charts is left out:\n%s", plan)
	}
	contains(t, "the plan for our defaults", blocked, "pass --allow-downgrade", "flag hotReset (0) is dropped")
}
