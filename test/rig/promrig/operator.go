package promrig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const operatorModule = "github.com/prometheus-operator/prometheus-operator@v0.85.0"

// InstallCRDs applies the Prometheus operator's own CRDs for monitors and rules.
func InstallCRDs(t testing.TB, cluster *testcluster.Cluster) {
	t.Helper()
	dir := filepath.Join(testtool.ModuleDir(t, operatorModule), "example", "prometheus-operator-crd")
	for _, plural := range []string{"servicemonitors", "podmonitors", "prometheusrules"} {
		crd := testtool.ReadFile(t, filepath.Join(dir, "monitoring.coreos.com_"+plural+".yaml"))
		testtool.Value(cluster.Apply(t.Context(), []byte(crd)))(t)
	}
}

// list reads the operator's objects of some kinds, in all namespaces.
func list[T any](t testing.TB, cluster *testcluster.Cluster, plurals ...string) (all []T) {
	t.Helper()
	for _, plural := range plurals {
		resource := schema.GroupVersionResource{Group: "monitoring.coreos.com", Version: "v1", Resource: plural}
		found, err := cluster.Dynamic.Resource(resource).List(t.Context(), metav1.ListOptions{})
		testtool.Must(t, err)
		text, err := found.MarshalJSON()
		testtool.Must(t, err)
		var typed struct{ Items []T }
		testtool.Must(t, json.Unmarshal(text, &typed))
		all = append(all, typed.Items...)
	}
	return all
}

type prometheusRule struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              json.RawMessage
}

// monitor is a ServiceMonitor or a PodMonitor.
type monitor struct {
	Kind              string
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector                       metav1.LabelSelector
		Endpoints, PodMetricsEndpoints []endpoint
	}
}

type endpoint struct {
	Port, Path, Interval           string
	HonorLabels                    bool
	HonorTimestamps                *bool
	Relabelings, MetricRelabelings []relabeling
}

type relabeling struct {
	Action, Regex, Replacement, TargetLabel string
	SourceLabels                            []string
}

// relabelConfig is a relabeling as Prometheus spells it.
type relabelConfig struct {
	Action       string   `json:"action,omitempty"`
	Regex        string   `json:"regex,omitempty"`
	Replacement  string   `json:"replacement,omitempty"`
	TargetLabel  string   `json:"target_label,omitempty"`
	SourceLabels []string `json:"source_labels,omitempty"`
}

type scrapeConfig struct {
	JobName              string          `json:"job_name"`
	ScrapeInterval       string          `json:"scrape_interval,omitempty"`
	HonorLabels          bool            `json:"honor_labels"`
	HonorTimestamps      *bool           `json:"honor_timestamps,omitempty"`
	StaticConfigs        []staticConfig  `json:"static_configs"`
	RelabelConfigs       []relabelConfig `json:"relabel_configs"`
	MetricRelabelConfigs []relabelConfig `json:"metric_relabel_configs"`
}

type staticConfig struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
}

func (m monitor) endpoints() []endpoint {
	return slices.Concat(m.Spec.Endpoints, m.Spec.PodMetricsEndpoints)
}

// selectedPod is a pod, with the Service through which a ServiceMonitor has found it.
type selectedPod struct {
	*corev1.Pod
	service string
	// port is the name of the container's port.
	port string
}

// pods lists the pods that the monitor selects, and that have the endpoint's port.
func (m monitor) pods(t testing.TB, cluster *testcluster.Cluster, e endpoint) (selected []selectedPod) {
	t.Helper()
	add := func(selector, service, port string) {
		pods, err := cluster.Client.CoreV1().Pods(m.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
		testtool.Must(t, err)
		for _, pod := range pods.Items {
			if slices.ContainsFunc(pod.Spec.Containers[0].Ports, func(p corev1.ContainerPort) bool { return p.Name == port }) {
				selected = append(selected, selectedPod{&pod, service, port})
			}
		}
	}
	selector := metav1.FormatLabelSelector(&m.Spec.Selector)
	if m.Kind == "PodMonitor" {
		add(selector, "", e.Port)
		return selected
	}
	services, err := cluster.Client.CoreV1().Services(m.Namespace).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	testtool.Must(t, err)
	for _, service := range services.Items {
		for _, port := range service.Spec.Ports {
			if port.Name == e.Port {
				add(labels.Set(service.Spec.Selector).String(), service.Name, port.TargetPort.StrVal)
			}
		}
	}
	return selected
}

// route is where the gateway serves a pod's page.
func (p selectedPod) route() string { return "/" + p.Namespace + "/" + p.Name + "/" + p.port }

var notInLabelName = regexp.MustCompile(`\W`)

// scrapeConfig gives each target the labels of discovery, then those that the operator
// adds before a monitor's own relabelings. Every target is reached through the gateway.
func (m monitor) scrapeConfig(index int, e endpoint, pods []selectedPod, gateway string) scrapeConfig {
	job := scrapeConfig{
		JobName: fmt.Sprintf("%s/%s/%s/%d", m.Kind, m.Namespace, m.Name, index), ScrapeInterval: e.Interval,
		HonorLabels: e.HonorLabels, HonorTimestamps: e.HonorTimestamps,
		RelabelConfigs: relabelConfigs(e.Relabelings), MetricRelabelConfigs: relabelConfigs(e.MetricRelabelings),
	}
	for _, pod := range pods {
		target := map[string]string{
			"__meta_kubernetes_pod_node_name": pod.Spec.NodeName, "__metrics_path__": pod.route(), "instance": pod.Name,
			"namespace": pod.Namespace, "pod": pod.Name, "container": pod.Spec.Containers[0].Name, "endpoint": e.Port,
			"job": m.Namespace + "/" + m.Name,
		}
		if pod.service != "" {
			target["service"], target["job"] = pod.service, pod.service
		}
		for key, value := range pod.Labels {
			target["__meta_kubernetes_pod_label_"+notInLabelName.ReplaceAllString(key, "_")] = value
		}
		job.StaticConfigs = append(job.StaticConfigs, staticConfig{[]string{gateway}, target})
	}
	return job
}

func relabelConfigs(relabelings []relabeling) (configs []relabelConfig) {
	for _, r := range relabelings {
		configs = append(configs, relabelConfig(r))
	}
	return configs
}
