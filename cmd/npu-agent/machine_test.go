package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// machine is a Node with a host tree. The test starts its agent and drives its device plugin by hand.
type machine struct {
	tb      testing.TB
	cluster *testcluster.Cluster
	name    string
	host    *hosttree.Host
}

// server is a host with eight 910B cards and a driver.
func server(tb testing.TB) *hosttree.Host {
	return hosttree.New(tb).Cards(node.Chip910B, 8).Driver("25.2.0")
}

func join(tb testing.TB, cluster *testcluster.Cluster, host *hosttree.Host, n testcluster.Node) *machine {
	tb.Helper()
	n.Name += "-" + strings.ToLower(rand.Text()[:5])
	m := &machine{tb, cluster, n.Name, host}
	_, err := cluster.AddNode(tb.Context(), n)
	must(tb, err)
	m.configure("")
	tb.Cleanup(func() {
		ctx := context.WithoutCancel(tb.Context())
		must(tb, cluster.Client.CoreV1().Nodes().Delete(ctx, m.name, metav1.DeleteOptions{}))
		pods, err := cluster.Client.CoreV1().Pods("").List(ctx, m.podsOptions(""))
		must(tb, err)
		for _, pod := range pods.Items {
			// The stand-in kubelet may get there first.
			_ = cluster.Client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(0))
		}
	})
	return m
}

// configure mounts the ConfigMap that is rendered with these fields in the agent's section.
func (m *machine) configure(fields string) {
	m.tb.Helper()
	m.mount(agentObject(m.tb, policyWith(fields), "ConfigMap"))
}

// mount writes the keys of the agent's ConfigMap where the agent reads them.
func (m *machine) mount(manifest []byte) {
	m.tb.Helper()
	var configMap corev1.ConfigMap
	must(m.tb, yaml.Unmarshal(manifest, &configMap))
	if settings, rendered := configMap.Data[node.SettingsKey]; rendered {
		m.host.File(node.SettingsKey, settings)
	} else {
		must(m.tb, os.RemoveAll(m.host.Path(node.SettingsKey)))
	}
	m.host.File(node.ConfigKey, configMap.Data[node.ConfigKey])
}

func (m *machine) get() *corev1.Node {
	m.tb.Helper()
	n, err := m.cluster.Client.CoreV1().Nodes().Get(m.tb.Context(), m.name, metav1.GetOptions{})
	must(m.tb, err)
	return n
}

func (m *machine) patch(subresource, format string, args ...any) {
	m.tb.Helper()
	_, err := m.cluster.Client.CoreV1().Nodes().Patch(m.tb.Context(), m.name, types.StrategicMergePatchType,
		fmt.Appendf(nil, format, args...), metav1.PatchOptions{}, strings.Fields(subresource)...)
	must(m.tb, err)
}

func (m *machine) label(labels string) {
	m.tb.Helper()
	m.patch("", `{"metadata": {"labels": %s}}`, labels)
}

func (m *machine) plugin() simulation.DevicePlugin {
	return simulation.DevicePlugin{Client: m.cluster.Client, Node: m.name, Resource: "huawei.com/Ascend910", Cards: 8}
}

func (m *machine) offer(capacity, allocatable int) {
	m.tb.Helper()
	must(m.tb, m.plugin().Offer(m.tb.Context(), capacity, allocatable))
}

// addTaint is a careful second writer. It may be called from any goroutine.
func (m *machine) addTaint(taint corev1.Taint) error {
	nodes := m.cluster.Client.CoreV1().Nodes()
	backoff := retry.DefaultRetry
	backoff.Steps = 1000
	return retry.RetryOnConflict(backoff, func() error {
		n, err := nodes.Get(m.tb.Context(), m.name, metav1.GetOptions{})
		if err != nil || slices.Contains(n.Spec.Taints, taint) {
			return err
		}
		n.Spec.Taints = append(n.Spec.Taints, taint)
		_, err = nodes.Update(m.tb.Context(), n, metav1.UpdateOptions{})
		return err
	})
}

// publish writes the device plugin's ConfigMap, with a fault on each of the cards.
func (m *machine) publish(at time.Time, cards ...int) {
	m.tb.Helper()
	health := simulation.Health{Faults: map[int]string{}}
	for _, card := range cards {
		health.Faults[card] = "80E01801"
	}
	must(m.tb, m.plugin().Publish(m.tb.Context(), health, at))
}

// check says how a Node differs from what is awaited.
type check func(*corev1.Node) error

func passes(n *corev1.Node, checks ...check) error {
	for _, check := range checks {
		if err := check(n); err != nil {
			return fmt.Errorf("node %s: %w", n.Name, err)
		}
	}
	return nil
}

func (m *machine) await(checks ...check) (n *corev1.Node) {
	m.tb.Helper()
	testtool.Eventually(m.tb, func() error {
		n = m.get()
		return passes(n, checks...)
	})
	return n
}

func reason(want node.Reason, inMessage string) check {
	return func(n *corev1.Node) error {
		c := readiness.Condition(n, node.ConditionReady)
		wantStatus := corev1.ConditionFalse
		if want == node.ReasonReady {
			wantStatus = corev1.ConditionTrue
		}
		if c == nil || c.Reason != string(want) || c.Status != wantStatus || !strings.Contains(c.Message, inMessage) {
			return fmt.Errorf("want %s with %q, got %v", want, inMessage, c)
		}
		return nil
	}
}

func taints(want ...corev1.Taint) check {
	return func(n *corev1.Node) error {
		if !slices.Equal(n.Spec.Taints, want) {
			return fmt.Errorf("want taints %v, got %v", want, n.Spec.Taints)
		}
		return nil
	}
}

// absent is the value of a label or annotation that is not set.
const absent = "<absent>"

// has checks a label or an annotation.
func has(key, want string) check {
	return func(n *corev1.Node) error {
		got := absent
		for _, values := range []map[string]string{n.Labels, n.Annotations} {
			if value, set := values[key]; set {
				got = value
			}
		}
		if got != want {
			return fmt.Errorf("want %s=%s, got %s", key, want, got)
		}
		return nil
	}
}

func annotation[T node.Report | node.Owned](tb testing.TB, n *corev1.Node, key string) (value T) {
	tb.Helper()
	must(tb, json.Unmarshal([]byte(n.Annotations[key]), &value))
	return value
}

func (m *machine) podsOptions(component node.Component) metav1.ListOptions {
	options := metav1.ListOptions{FieldSelector: "spec.nodeName=" + m.name}
	if component != "" {
		options.LabelSelector = node.LabelComponent + "=" + string(component)
	}
	return options
}

// pod waits for a pod of a component on the node, for which ok, if given, holds.
func (m *machine) pod(component node.Component, ok func(corev1.Pod) bool) (pod *corev1.Pod) {
	m.tb.Helper()
	testtool.Eventually(m.tb, func() error {
		pods, err := m.cluster.Client.CoreV1().Pods("").List(m.tb.Context(), m.podsOptions(component))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return ok == nil || ok(pod) })
		if i < 0 {
			return fmt.Errorf("node %s has %d %s pods, and none is the one awaited", m.name, len(pods.Items), component)
		}
		pod = &pods.Items[i]
		return nil
	})
	return pod
}

func withEndpoint(url string) func(corev1.Pod) bool {
	return func(pod corev1.Pod) bool { return pod.Annotations[node.AnnotationEndpoint] == url }
}

// events returns the reasons of the node's events, oldest first: their names end in the time.
func (m *machine) events() (reasons []string) {
	m.tb.Helper()
	events, err := m.cluster.Client.CoreV1().Events("default").List(m.tb.Context(), metav1.ListOptions{
		FieldSelector: "involvedObject.name=" + m.name,
	})
	must(m.tb, err)
	for _, event := range events.Items {
		reasons = append(reasons, event.Reason)
	}
	return reasons
}
