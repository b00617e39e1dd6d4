package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/config"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const monitoring = "podMonitor: {enabled: true}, prometheusRule: {enabled: true}"

func TestOptionalObjectsAreRenderedOnlyWhenAskedFor(t *testing.T) {
	version := func(v string) string { return strings.Replace(policyWith(""), `kubernetesVersion: "1.34"`, v, 1) }
	admission := []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}
	for text, want := range map[string][]string{
		version(""):                          nil,
		version(`kubernetesVersion: "1.29"`): nil,
		version(`kubernetesVersion: "1.30"`): admission,
		policyWith(monitoring):               append([]string{"PodMonitor", "PrometheusRule"}, admission...),
	} {
		for _, kind := range append([]string{"PodMonitor", "PrometheusRule"}, admission...) {
			if rendered := agentObject(t, text, kind) != nil; rendered != slices.Contains(want, kind) {
				t.Errorf("%s is rendered: %t, for:\n%s", kind, rendered, text)
			}
		}
	}
}

func TestEditingAPoolDoesNotRestartTheAgents(t *testing.T) {
	edited := policyWith("") + `  - name: c
    chip: 310P
    taints: [{key: a, effect: NoExecute}]
    host: {kubeletRoot: /data/kubelet, driverPath: /opt/ascend/driver}
`
	if string(agentObject(t, policyWith(""), "DaemonSet")) != string(agentObject(t, edited, "DaemonSet")) {
		t.Error("the DaemonSet changed")
	}
	parsed, err := config.Parse([]byte(renderedConfig(t, edited)))
	if err != nil || len(parsed.Pools) != 4 || parsed.Pools[2].KubeletRoot != "/data/kubelet" {
		t.Errorf("the agent reads %+v, %v", parsed, err)
	}
}

func TestTheBasesOwnConfigurationIsValid(t *testing.T) {
	data, err := os.ReadFile(testtool.Root(t, "bases/agent/configmap.yaml"))
	must(t, err)
	var configMap corev1.ConfigMap
	must(t, yaml.Unmarshal(data, &configMap))
	_, err = config.Parse([]byte(configMap.Data[node.ConfigKey]))
	must(t, err)
}

func TestThePodMonitorFindsTheAgentsPortWhateverItsSelector(t *testing.T) {
	text := policyWith(monitoring + ", selectorLabels: {app: mine}")
	var set appsv1.DaemonSet
	must(t, yaml.Unmarshal(agentObject(t, text, "DaemonSet"), &set))
	var monitor struct {
		Metadata metav1.ObjectMeta
		Spec     struct {
			Selector            metav1.LabelSelector
			PodMetricsEndpoints []struct{ Port string }
		}
	}
	must(t, yaml.Unmarshal(agentObject(t, text, "PodMonitor"), &monitor))
	pod := set.Spec.Template
	if monitor.Metadata.Namespace != set.Namespace || monitor.Spec.PodMetricsEndpoints[0].Port != pod.Spec.Containers[0].Ports[0].Name ||
		!labels.SelectorFromSet(monitor.Spec.Selector.MatchLabels).Matches(labels.Set(pod.Labels)) {
		t.Errorf("%+v does not find pods with %v", monitor, pod.Labels)
	}
}

func TestTheAlertsUseOnlySeriesThatTheAgentServes(t *testing.T) {
	m := join(t, shared.Get(t), server(t), testcluster.Node{Name: "alerts"})
	agent := m.start()
	agent.awaitMetric("npu_agent_readiness", 1)
	_, served := agent.fetch("/metrics")
	rules := agentObject(t, policyWith(monitoring), "PrometheusRule")
	used := regexp.MustCompile(`npu_agent_\w+(\{reason="\w+"\})?`).FindAllString(string(rules), -1)
	if len(used) == 0 {
		t.Fatal("the rules use no metric")
	}
	for _, series := range used {
		if !regexp.MustCompile(`\n` + regexp.QuoteMeta(series) + `[ {]`).MatchString(served) {
			t.Errorf("%s is not served", series)
		}
	}
}
