package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/agent"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/labels"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestTheAdmissionPolicyConfinesAnAgent(t *testing.T) {
	cluster, ctx := shared.Get(t), t.Context()
	theirs := corev1.Taint{Key: "example.com/theirs", Effect: corev1.TaintEffectPreferNoSchedule}
	add := func(name string) *machine {
		return join(t, cluster, server(t), testcluster.Node{
			Name: name, Labels: map[string]string{node.LabelPool: "default"}, Taints: []corev1.Taint{theirs},
		})
	}
	own, other := add("own"), add("other")
	client := kubernetes.NewForConfigOrDie(own.identity().Config).CoreV1()
	unbound, err := cluster.AsServiceAccount(ctx, namespace, "npu-agent")
	must(t, err)

	// A dry run passes through admission like any write.
	dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	patchNode := func(m *machine, patch string, subresource ...string) error {
		_, err := client.Nodes().Patch(ctx, m.name, types.StrategicMergePatchType, []byte(patch), dryRun, subresource...)
		return err
	}
	patchPod := func(m *machine, component node.Component, patch string) error {
		_, err := client.Pods(namespace).Patch(ctx, m.pod(component, nil).Name, types.StrategicMergePatchType, []byte(patch), dryRun)
		return err
	}
	event := func(m *machine) error {
		_, err := client.Events("default").Create(ctx, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: "test"}, InvolvedObject: corev1.ObjectReference{Kind: "Node", Name: m.name},
		}, metav1.CreateOptions{DryRun: dryRun.DryRun})
		return err
	}
	label := func(key string) string { return fmt.Sprintf(`{"metadata": {"labels": {%q: "x"}}}`, key) }
	annotate := func(key string) string { return fmt.Sprintf(`{"metadata": {"annotations": {%q: "x"}}}`, key) }
	taint := func(key, effect string) string {
		return fmt.Sprintf(`{"spec": {"taints": [{"key": %q, "effect": %q}, {"key": %q, "effect": %q}]}}`, theirs.Key, theirs.Effect, key, effect)
	}
	condition := func(name string) string {
		return fmt.Sprintf(`{"status": {"conditions": [{"type": %q, "status": "False"}]}}`, name)
	}

	testtool.Eventually(t, func() error { // The API server takes a moment to load a policy.
		if err := patchNode(other, label(node.LabelPool)); !apierrors.IsForbidden(err) {
			return fmt.Errorf("a write to another node gives: %w", err)
		}
		return nil
	})
	for _, key := range append([]string{node.LabelPool, node.LabelInitialized}, labels.Presence...) {
		must(t, patchNode(own, label(key)))
	}
	must(t, patchNode(own, taint(gateKey, "NoSchedule")))
	must(t, patchNode(own, condition(node.ConditionReady), "status"))
	must(t, patchPod(own, node.OCIRuntime, annotate(node.AnnotationEndpoint)))
	must(t, event(own))

	_, unboundErr := kubernetes.NewForConfigOrDie(unbound.Config).CoreV1().Nodes().
		Patch(ctx, own.name, types.StrategicMergePatchType, []byte(label(node.LabelPool)), dryRun)
	for name, c := range map[string]struct {
		err  error
		want string
	}{
		"another node's condition":       {patchNode(other, condition(node.ConditionReady), "status"), "only on its own node"},
		"another node's pod":             {patchPod(other, node.OCIRuntime, annotate(node.AnnotationEndpoint)), "only on its own node"},
		"an event about another node":    {event(other), "only on its own node"},
		"a token that names no node":     {unboundErr, "only on its own node"},
		"a foreign label":                {patchNode(own, label("example.com/rack")), "only its own labels"},
		"a foreign label through status": {patchNode(own, label("example.com/rack"), "status"), "only its own labels"},
		"removing a foreign label":       {patchNode(own, `{"metadata": {"labels": {"kubernetes.io/arch": null}}}`), "only its own labels"},
		"the maintenance label":          {patchNode(own, label(node.LabelMaintenance)), "only its own labels"},
		"an unused plugin's label":       {patchNode(own, label(node.LabelPlugin)), "only its own labels"},
		"a foreign annotation":           {patchNode(own, annotate("example.com/note")), "only its own annotations"},
		"a finalizer":                    {patchNode(own, `{"metadata": {"finalizers": ["example.com/keep"]}}`), "finalizers"},
		"a foreign taint":                {patchNode(own, taint("example.com/new", "NoSchedule")), "but the gate taint"},
		"the default gate's key":         {patchNode(own, taint(node.DefaultGateTaint, "NoSchedule")), "but the gate taint"},
		"a gate that evicts":             {patchNode(own, taint(gateKey, "NoExecute")), "but the gate taint"},
		"removing a foreign taint":       {patchNode(own, `{"spec": {"taints": null}}`), "but the gate taint"},
		"a cordon":                       {patchNode(own, `{"spec": {"unschedulable": true}}`), "but the gate taint"},
		"its own node's capacity": {
			patchNode(own, `{"status": {"capacity": {"huawei.com/Ascend910": "8"}}}`, "status"), "but the NPUReady condition",
		},
		"a foreign condition":            {patchNode(own, condition("Ready"), "status"), "but the NPUReady condition"},
		"approving a driver upgrade":     {patchPod(own, node.Driver, annotate(node.AnnotationApprovedDriver)), "only its own annotations"},
		"a pod other than the runtime's": {patchPod(own, node.Driver, annotate(node.AnnotationEndpoint)), "no pod but the runtime's"},
		"the runtime pod's labels":       {patchPod(own, node.OCIRuntime, label(node.LabelPool)), "only its own labels"},
		"the runtime pod's spec":         {patchPod(own, node.OCIRuntime, `{"spec": {"activeDeadlineSeconds": 5}}`), "not its spec"},
	} {
		if !apierrors.IsForbidden(c.err) || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("%s: got %v, want a refusal with %q", name, c.err, c.want)
		}
	}
}

func TestWithoutNodeLabelsThePolicyAllowsNoPresenceLabel(t *testing.T) {
	// A dry run compiles the expressions, and leaves the other tests their policy.
	stored, err := shared.Get(t).Client.AdmissionregistrationV1().ValidatingAdmissionPolicies().Patch(t.Context(),
		"npu-agent", types.ApplyPatchType,
		agentObject(t, policyWith("nodeLabels: false"), "ValidatingAdmissionPolicy"),
		metav1.PatchOptions{FieldManager: testcluster.FieldManager, DryRun: []string{metav1.DryRunAll}})
	must(t, err)
	for _, variable := range stored.Spec.Variables {
		if strings.Contains(variable.Expression, node.LabelPresent) {
			t.Errorf("%s still allows %s", variable.Name, node.LabelPresent)
		}
	}
}

func TestTheRenderedRBACIsWhatTheSwitchedOnDutiesNeed(t *testing.T) {
	unmanaged := strings.Replace(policyWith(""), "ociRuntime: {managed: true}", "ociRuntime: {managed: false}", 1)
	for text, patchesPods := range map[string]bool{
		policyWith(""):           true,
		policyWith("gate: none"): true,
		unmanaged:                false,
		unmanaged + otherPools:   false,
		unmanaged + "  - {name: c, chip: 310P, ociRuntime: {managed: true}}\n": true,
	} {
		result, err := render(text)
		must(t, err)
		var granted []string
		for _, object := range result.Objects {
			if object.Component != node.Agent || !strings.HasSuffix(object.Kind, "Role") {
				continue
			}
			var role rbacv1.Role
			must(t, yaml.Unmarshal(object.YAML, &role))
			for _, rule := range role.Rules {
				for _, verb := range rule.Verbs {
					for _, resource := range rule.Resources {
						granted = append(granted, strings.TrimSuffix(verb+" "+resource+" in "+role.Namespace, " in "))
					}
				}
			}
		}
		slices.Sort(granted)
		diff := cmp.Diff(agent.Permissions(result.Agent), granted)
		if diff != "" || slices.Contains(granted, "patch pods in "+namespace) != patchesPods {
			t.Errorf("granted %v\n%s\nfor:\n%s", granted, diff, text)
		}
	}
}
