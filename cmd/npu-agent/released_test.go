package main

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// releasedConfig and releasedPool are all that the first agent accepts in config.yaml. They never change.
type releasedConfig struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Namespace  string         `json:"namespace"`
	NodeLabels bool           `json:"nodeLabels"`
	Gate       string         `json:"gate"`
	GateTaint  string         `json:"gateTaint"`
	Pools      []releasedPool `json:"pools"`
}

type releasedPool struct {
	Name            string                           `json:"name"`
	Hash            string                           `json:"hash"`
	Requirements    []corev1.NodeSelectorRequirement `json:"requirements"`
	Chip            string                           `json:"chip"`
	Devices         int                              `json:"devices"`
	AcceleratorType string                           `json:"acceleratorType"`
	Taints          []corev1.Taint                   `json:"taints"`
	StartupTaints   []corev1.Taint                   `json:"startupTaints"`
	KubeletRoot     string                           `json:"kubeletRoot"`
	DriverPath      string                           `json:"driverPath"`
	RuntimeEndpoint string                           `json:"runtimeEndpoint"`
	Managed         []string                         `json:"managed"`
	DriverVersion   string                           `json:"driverVersion"`
	LegacyLabels    bool                             `json:"legacyLabels"`
	ShareCount      int                              `json:"shareCount"`
}

func releasedSample(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(testtool.Root(t, "testdata/formats/agent-1/"+name))
	must(t, err)
	return data
}

func jsonKeys[T node.Config | node.Pool | releasedConfig | releasedPool]() (keys []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestTheReleasedAgentCanDecodeTodaysConfiguration(t *testing.T) {
	withNewFields := string(releasedSample(t, "policy.yaml")) + "    network: {required: true}\n"
	var today, released releasedConfig
	must(t, yaml.UnmarshalStrict([]byte(renderedConfig(t, withNewFields)), &today))
	var configMap corev1.ConfigMap
	must(t, yaml.Unmarshal(releasedSample(t, "configmap.yaml"), &configMap))
	must(t, yaml.UnmarshalStrict([]byte(configMap.Data[node.ConfigKey]), &released))
	if diff := cmp.Diff(released, today); diff != "" {
		t.Error("the released agent would see a change:", diff)
	}
	// Some other policy might fill a field that this one leaves out.
	diff := cmp.Diff(jsonKeys[releasedConfig](), jsonKeys[node.Config]()) + cmp.Diff(jsonKeys[releasedPool](), jsonKeys[node.Pool]())
	if diff != "" {
		t.Errorf("a new setting belongs in %s: %s", node.SettingsKey, diff)
	}
}

// enforceReleasedAdmission adds the released admission policy, for this machine's agent only.
func enforceReleasedAdmission(t *testing.T, m *machine) {
	t.Helper()
	var admission admissionv1.ValidatingAdmissionPolicy
	must(t, yaml.Unmarshal(releasedSample(t, "admission.yaml"), &admission))
	admission.ObjectMeta = metav1.ObjectMeta{Name: m.name}
	admission.Spec.MatchConditions = append(admission.Spec.MatchConditions, admissionv1.MatchCondition{
		Name: "node", Expression: fmt.Sprintf(`%q in request.userInfo.?extra[?"authentication.kubernetes.io/node-name"].orValue([])`, m.name),
	})
	// Today's policy allows this value, so its refusal shows that the released one is in force.
	admission.Spec.Validations = append(admission.Spec.Validations, admissionv1.Validation{
		Expression: `variables.newLabels[?"workerselector"].orValue("") != "probe"`, Message: "in force",
	})
	client := m.cluster.Client.AdmissionregistrationV1()
	_, err := client.ValidatingAdmissionPolicies().Create(t.Context(), &admission, metav1.CreateOptions{})
	must(t, err)
	_, err = client.ValidatingAdmissionPolicyBindings().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: admission.ObjectMeta,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: m.name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}, metav1.CreateOptions{})
	must(t, err)

	nodes := kubernetes.NewForConfigOrDie(m.identity().Config).CoreV1().Nodes()
	testtool.Eventually(t, func() error {
		_, err := nodes.Patch(t.Context(), m.name, types.MergePatchType, []byte(`{"metadata": {"labels": {"workerselector": "probe"}}}`),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		if answer := fmt.Sprint(err); !strings.Contains(answer, "in force") {
			return fmt.Errorf("the released policy is not in force: %s", answer)
		}
		return nil
	})
}

func TestTodaysAgentRunsOnTheReleasedManifests(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{
		Name: "released", Labels: map[string]string{"example.com/a": "yes"}, Taints: []corev1.Taint{gate},
	})
	enforceReleasedAdmission(t, m)
	m.mount(releasedSample(t, "configmap.yaml"))
	m.offer(800, 800)
	must(t, m.plugin().Publish(t.Context(), simulation.Health{NetworkFaults: []int{6}}, time.Now()))
	agent := m.start()
	m.await(reason("Ready", "8 of 8 devices are healthy"), taints(), has(node.LabelPool, "a"), has("host-arch", "huawei-arm"))
	m.pod(node.OCIRuntime, withEndpoint("unix:///run/k3s/containerd/containerd.sock"))
	m.host.Unplug(1)
	m.await(reason("DevicesMissing", "7 of 8"))
	m.awaitEvents("NPUDevicesMissing")
	agent.awaitMetric("npu_agent_api_errors_total", 0)
}
