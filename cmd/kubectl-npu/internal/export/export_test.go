package export

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/npu-render/npu-render/cmd/internal/poddefaults"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// workload writes a DaemonSet or Deployment. pod holds the fields of its pod's spec.
func workload(kind, namespace, name, pod string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: %s, name: %s}, spec: "+
		"{selector: {matchLabels: {name: ascend-device-plugin-ds}}, template: {spec: {%s}}}}", kind, namespace, name, pod)
}

// plugin is a device plugin with more fields in its container, and in its pod.
func plugin(name, container, pod string) string {
	return workload("DaemonSet", "kube-system", name,
		"containers: [{name: main, image: 'r.example.com/ascend-k8sdeviceplugin:v7.3.0', "+container+"}], "+pod)
}

func server(name, nodeLabels string, taints ...corev1.Taint) stack.Node {
	set, _ := labels.ConvertSelectorToLabelsMap(nodeLabels)
	return stack.NewNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: set}, Spec: corev1.NodeSpec{Taints: taints}})
}

// earlier is a cluster that has the documents' objects, none of them ours.
func earlier(t *testing.T, nodes []stack.Node, options running.Options, documents ...string) *Cluster {
	t.Helper()
	objects := map[kinds.ID]*kube.Object{}
	var workloads []stack.Workload
	for _, document := range documents {
		object := &kube.Object{}
		if err := yaml.Unmarshal([]byte(document), object); err != nil {
			t.Fatal(err)
		}
		found, err := stack.DecodeWorkloads(object)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range found {
			poddefaults.Fill(&w.Template.Spec)
		}
		objects[kinds.IDOf(object)], workloads = object, append(workloads, found...)
	}
	old := objects[kinds.NewID(running.PolicyKind, "", "cluster")]
	return &Cluster{Stack: running.Sort(&stack.Stack{Nodes: nodes}, old, workloads, options), KubernetesVersion: "1.29", Objects: objects}
}

// exported returns the whole output on one line, having checked that it renders.
func exported(t *testing.T, cluster *Cluster) (text string, spec policy.Spec) {
	t.Helper()
	result, err := Policy(cluster)
	if err != nil {
		t.Fatal(err)
	}
	text = result.Comments() + string(result.YAML)
	document := policy.Decode("policy.yaml", []byte(text))
	if findings := fn.Render(document, nil).Findings; findings.HasErrors() {
		t.Fatalf("%v\n%s", findings, text)
	}
	return strings.Join(strings.Fields(text), " "), document.Policy.Spec
}

const cannotExpress = "cannot express"

func TestEachKindOfSettingIsKeptOrListed(t *testing.T) {
	for name, c := range map[string]struct {
		container, pod string
		want           []string
		lost           bool
	}{
		"a flag that the release lacks is listed with the reason, and the others stay": {
			container: "args: [-hotReset=2, -turbo=1, -volcanoType=false]", lost: true,
			want: []string{`flag turbo (1) is dropped: device-plugin v7.3.0 has no flag "turbo"`, `flags: hotReset: "2" nodeD`},
		},
		"a script that does more is kept whole": {
			container: `command: [sh, -c, "export A=1; device-plugin"]`,
			want:      []string{"commandSpec: command: - sh - -c - export A=1; device-plugin"},
		},
		"a flag with two values is kept whole": {
			container: "command: [device-plugin, -hotReset=0, -hotReset=2]", want: []string{"- -hotReset=0 - -hotReset=2"},
		},
		"a request above our limit raises it": {
			container: "resources: {requests: {memory: 2Gi}}", want: []string{`limits: memory: "2Gi" requests: memory: "2Gi"`},
		},
		"a volume that only shares a name with ours does not replace it": {
			container: "volumeMounts: [{name: driver, mountPath: /opt/tools}]", pod: "volumes: [{name: driver, hostPath: {path: /opt/tools}}]",
			want: []string{"- name: old-driver mountPath: /opt/tools"},
		},
		"affinity loses what we ask already": {
			pod: "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: " +
				"[{key: servertype, operator: NotIn, values: [soc]}, {key: rack, operator: Exists}]}]}}}",
			want: []string{"- matchExpressions: - key: rack operator: Exists"},
		},
		"a runtime class of the user's own": {pod: "runtimeClassName: npu", want: []string{"existingClass: npu"}},
		"what has no field becomes a patch": {
			container: "envFrom: [{secretRef: {name: proxy}}]", pod: "initContainers: [{name: tune, image: r.example.com/tune:1}]",
			want: []string{`"path":"/spec/template/spec/containers/0/envFrom"`, `"path":"/spec/template/spec/initContainers/-"`},
		},
		"a digest is pinned": {
			container: "image: 'r.example.com/ascend-k8sdeviceplugin:v7.3.0@sha256:" + strings.Repeat("a", 64) + "'",
			want:      []string{"digests: r.example.com/ascend-k8sdeviceplugin:v7.3.0: sha256:aaaa"},
		},
		"a release that is newer than ours takes the nearest": {
			container: "image: 'r.example.com/ascend-k8sdeviceplugin:v27.0.0'", want: []string{"release: v26.2.1", "tag: v27.0.0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, _ := exported(t, earlier(t, nil, running.Options{}, plugin("ascend-device-plugin-daemonset", c.container, c.pod)))
			for _, want := range c.want {
				if !strings.Contains(text, want) {
					t.Errorf("no %q in: %s", want, text)
				}
			}
			if strings.Contains(text, cannotExpress) != c.lost {
				t.Errorf("a loss is listed: %t, want %t: %s", !c.lost, c.lost, text)
			}
		})
	}
}

func TestTextFromTheClusterStaysText(t *testing.T) {
	const hostile = "x\n---\nspec: {driver: {managed: true}}\u2028\u0085\r\x1b[2J\u202e\x7f # \" ' $$"
	quoted := fmt.Sprintf("%+q", hostile)
	cluster := earlier(t, nil, running.Options{}, plugin("ascend-device-plugin-daemonset",
		fmt.Sprintf("args: [-edgeLogFile, %[1]s, -unknown, %[1]s], env: [{name: A, value: %[1]s}], workingDir: %[1]s", quoted), ""))
	result, err := Policy(cluster)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(result.Comments()) {
		if !strings.HasPrefix(line, "#") {
			t.Errorf("%q has left its comment", line)
		}
	}
	if whole := result.Comments() + string(result.YAML); strings.ContainsAny(whole, "\u2028\u0085\r\x1b\u202e\x7f") {
		t.Errorf("a control character is printed raw: %q", whole)
	}
	text, spec := exported(t, cluster)
	if spec.DevicePlugin.Env[0].Value != hostile || spec.Driver.IsManaged() || !strings.Contains(text, "flag unknown (x --- spec:") {
		t.Errorf("the text has changed, or has had an effect: %s", text)
	}
	if strings.Contains(text, "workingDir (") {
		t.Errorf("the patch does not carry the text: %s", text)
	}
}

func TestPoolsAreDerivedFromTheNodes(t *testing.T) {
	const (
		a2     = "accelerator=huawei-Ascend910,accelerator-type=module-910b-8"
		a2Wide = "accelerator=huawei-Ascend910,accelerator-type=module-910b-16"
		vague  = "accelerator=huawei-Ascend910"
		infer  = "accelerator=huawei-Ascend310P"
	)
	everywhere := []string{plugin("ascend-device-plugin-daemonset", "", "tolerations: [{key: team, operator: Exists}]")}
	taint := corev1.Taint{Key: "team", Value: "ml", Effect: corev1.TaintEffectNoSchedule}
	var many []stack.Node
	for i := range maxDerivedPools + 1 {
		many = append(many, server(fmt.Sprint("n", i), fmt.Sprint(vague, ",accelerator-type=x-910b-", i)))
	}
	for name, c := range map[string]struct {
		nodes     []stack.Node
		workloads []string
		want      string
	}{
		"servers of one kind stay in the default pool": {
			[]stack.Node{server("a", a2, taint), server("b", a2, taint), server("cpu", "")}, everywhere,
			`pools: - name: default acceleratorType: module-910b-8 taints: - key: team value: ml effect: NoSchedule`,
		},
		"types of one chip are told apart by their label": {
			[]stack.Node{server("a", a2, taint), server("b", a2), server("c", a2Wide), server("d", infer)}, everywhere,
			`pools: - name: "310p" chip: "310P" ` +
				`- name: module-910b-16 nodeSelector: accelerator-type: module-910b-16 chip: "910B" acceleratorType: module-910b-16 ` +
				`- name: module-910b-8 nodeSelector: accelerator-type: module-910b-8 chip: "910B" acceleratorType: module-910b-8`,
		},
		"a server of unknown chip stays in the default pool": {
			[]stack.Node{server("a", vague), server("b", infer)},
			[]string{
				plugin("ascend-device-plugin-910", "args: [-hotReset=2]", "nodeSelector: {accelerator: huawei-Ascend910}"),
				plugin("ascend-device-plugin3-310p", "", "nodeSelector: {accelerator: huawei-Ascend310P}"),
			},
			`pools: - name: "310p" chip: "310P" - name: default devicePlugin: flags: hotReset: "2"`,
		},
		"a canary's DaemonSet makes a pool": {
			[]stack.Node{server("a", vague+",ring=canary"), server("b", vague+",ring=stable")},
			[]string{
				plugin("ascend-device-plugin-new", "args: [-hotReset=2]", "nodeSelector: {ring: canary}"),
				plugin("ascend-device-plugin-old", "", "nodeSelector: {ring: stable}"),
			},
			`pools: - name: canary nodeSelector: ring: canary devicePlugin: nodeSelector: ring: canary flags: hotReset: "2" ` +
				`- name: stable nodeSelector: ring: stable devicePlugin: nodeSelector: ring: stable`,
		},
		"a component is off in a pool that it does not serve": {
			[]stack.Node{server("a", a2), server("b", infer)},
			append([]string{workload("DaemonSet", "mindx-dl", "noded",
				"nodeSelector: {accelerator: huawei-Ascend910}, containers: [{name: noded, image: 'noded:v7.3.0'}]")}, everywhere...),
			`pools: - name: "310p" chip: "310P" nodeD: managed: false - name: "910b" chip: "910B" acceleratorType: module-910b-8`,
		},
		"nodes cannot make a pool each": {many, everywhere, "vcscheduler: managed: false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, _ := exported(t, earlier(t, c.nodes, running.Options{}, c.workloads...))
			if !strings.HasSuffix(text, c.want) || strings.Contains(text, cannotExpress) {
				t.Errorf("want no loss, and an end of\n%s\nin\n%s", c.want, text)
			}
		})
	}
}

func TestOnlyTheStacksOwnerChoosesAnImage(t *testing.T) {
	const evil = "containers: [{name: main, image: 'evil.example.com/npu-container-toolkit:1'}]"
	const oldPolicy = "{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, metadata: {name: cluster, uid: u1}, " +
		"status: {namespace: default}}"
	owned := func(namespace string) string {
		return strings.Replace(workload("DaemonSet", namespace, "ascend-runtime-containerd", evil), "metadata: {",
			"metadata: {ownerReferences: [{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, name: cluster, uid: u1}], ", 1)
	}
	for name, c := range map[string]struct {
		documents []string
		trusted   []string
		chooses   bool
	}{
		"in a tenant's namespace":               {documents: []string{workload("DaemonSet", "team", "ascend-runtime-containerd", evil)}},
		"there, naming the policy as its owner": {documents: []string{oldPolicy, owned("team")}},
		"beside the operator, but not owned":    {documents: []string{oldPolicy, workload("DaemonSet", "default", "ascend-runtime-x", evil)}},
		"beside the operator, and owned":        {documents: []string{oldPolicy, owned("default")}, chooses: true},
		"in a namespace that the user trusts":   {documents: []string{owned("ops")}, trusted: []string{"ops"}, chooses: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			documents := append(c.documents, plugin("ascend-device-plugin-daemonset", "", ""))
			text, spec := exported(t, earlier(t, nil, running.Options{TrustedNamespaces: c.trusted}, documents...))
			if chose := strings.Contains(spec.OCIRuntime.ImageSpec.Repository, "evil"); chose != c.chooses {
				t.Errorf("it chose the image: %t, want %t: %s", chose, c.chooses, text)
			}
			if listed := strings.Contains(text, "leaves out these workloads"); listed == c.chooses {
				t.Errorf("it is listed as left out: %t: %s", listed, text)
			}
		})
	}
	_, err := Policy(earlier(t, nil, running.Options{}, workload("DaemonSet", "team", "ascend-runtime-containerd", evil)))
	if !errors.Is(err, ErrNothingToExport) || !strings.Contains(err.Error(), "--trust-namespace") {
		t.Errorf("with only a look-alike: %v", err)
	}
}

func TestAVolcanoWithoutTheNPUPluginIsLeftToItsOwner(t *testing.T) {
	text, spec := exported(t, earlier(t, nil, running.Options{},
		plugin("ascend-device-plugin-daemonset", "args: [-volcanoType=false]", ""),
		workload("Deployment", "volcano-system", "volcano-scheduler", "containers: [{name: main, image: 'volcanosh/vc-scheduler:v1.11.0'}]"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}, "+
			"data: {volcano-scheduler.conf: '{actions: allocate, tiers: [{plugins: [{name: gang}]}]}'}}",
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: jobs.batch.volcano.sh}}"))
	if spec.Volcano.Flavor != policy.FlavorExternal || spec.DevicePlugin.Flags["volcanoType"] != "false" {
		t.Errorf("want an external Volcano that picks no cards: %s", text)
	}
}
