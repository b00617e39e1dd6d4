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
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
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

func TestARequiredNetworkThatNothingChecksDrawsAWarning(t *testing.T) {
	const required = "  - {name: c, nodeSelector: {c: c}, network: {required: true}, chip: "
	for text, want := range map[string]string{
		policyWith("") + required + "910B}\n":               "",
		policyWith("") + required + "310P}\n":               "has no effect: the 310P has no network port of its own",
		policyWith("managed: false") + required + "910B}\n": "has no effect: only the agent checks the network",
	} {
		result, err := render(text)
		must(t, err)
		got := ""
		for _, f := range result.Findings {
			if f.Field == "spec.pools[2].network.required" {
				got = f.Message
			}
		}
		if got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, text)
		}
	}
}

func TestShareDevCountReachesTheAgentOnlyWhereThePluginMayHeedIt(t *testing.T) {
	for chip, want := range map[string]int{"310P": 4, "910B": 0, `""`: 4} {
		result, err := render(policyWith("") + "  - {name: default, chip: " + chip + `, devicePlugin: {flags: {shareDevCount: "4"}}}
  release: v26.1.0
`)
		must(t, err)
		if got := result.Agent.Pools[2].ShareCount; got != want {
			t.Errorf("chip %s: the share count is %d, want %d", chip, got, want)
		}
	}
}

// severitiesOf returns the severities of the alerts that a reason raises.
func severitiesOf(t *testing.T, reason node.Reason) (severities []string) {
	t.Helper()
	var rule struct {
		Spec struct {
			Groups []struct {
				Rules []struct {
					Expr   string
					Labels struct{ Severity string }
				}
			}
		}
	}
	must(t, yaml.Unmarshal(agentObject(t, policyWith(monitoring), "PrometheusRule"), &rule))
	selector := regexp.MustCompile(`\{reason(=|=~|!~)"(.+?)"\}`)
	for _, alert := range rule.Spec.Groups[0].Rules {
		match := selector.FindStringSubmatch(alert.Expr)
		if match == nil {
			continue
		}
		selected := slices.Contains(strings.Split(match[2], "|"), string(reason))
		if match[1] == "!~" {
			selected = !selected
		}
		if selected {
			severities = append(severities, alert.Labels.Severity)
		}
	}
	return severities
}

func TestEachReasonRaisesOneAlertAndOnlyBrokenCardsAreCritical(t *testing.T) {
	special := map[node.Reason]string{"Ready": "", "Maintenance": "info", "DevicesMissing": "critical", "DevicesUnhealthy": "critical"}
	for _, reason := range readiness.Reasons() {
		want, isSpecial := special[reason]
		if !isSpecial {
			want = "warning"
		}
		if got := strings.Join(severitiesOf(t, reason), " and "); got != want {
			t.Errorf("%s raises %q, want %q", reason, got, want)
		}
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
