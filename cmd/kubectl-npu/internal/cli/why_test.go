package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/why"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// firstStatusRole is npu-status as it was first documented.
const firstStatusRole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: first, labels: {test: x}}, rules: [
 {apiGroups: [""], resources: [nodes, pods, configmaps, events], verbs: [list]},
 {apiGroups: [apps], resources: [daemonsets, deployments], verbs: [list]}]}`

// Kubernetes' own controllers, quota and scheduler are real here. Package why has the cases that need Volcano's.
func TestWhyExplainsWhatStatusCountsAsWaiting(t *testing.T) {
	w := newWorld(t)
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: asking}}")
	t.Cleanup(func() {
		now := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
		w.must(w.Client.BatchV1().Jobs("asking").DeleteCollection(w.ctx, now, metav1.ListOptions{}))
		w.must(w.Client.CoreV1().ResourceQuotas("asking").DeleteCollection(w.ctx, now, metav1.ListOptions{}))
	})
	ask := func(target string, flags ...string) []string {
		return append([]string{"why", target, "-n", "asking"}, flags...)
	}
	const containers = "containers: [{name: main, image: job, " + eightCards + "}]"
	deploy := func(name string) {
		w.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: asking, labels: {test: x}},
 spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}}}`, name, containers))
	}

	deploy("first")
	w.eventually(ask("first"), exitNotInstalled, "Deployment asking/first is waiting", "no rendered NPU stack")
	w.boot(server910B("a", nil))
	// The trainer brings Volcano's CRDs.
	w.sync(strings.Replace(pluginOnly, "trainer: {managed: false}\n", "", 1))
	w.eventually(ask("deploy/first"), exitOK, "Deployment asking/first is running: 1 pod on a.")

	w.apply("{apiVersion: batch/v1, kind: Job, metadata: {name: second, namespace: asking}, " +
		"spec: {template: {spec: {restartPolicy: Never, " + containers + "}}}}")
	w.eventually(ask("job/second"), exitFailed, "a has 0 free (asking/first-", "[CardsInUse]", "Insufficient huawei.com/Ascend910",
		"later: without the Ascend runtime's class")
	w.npu(ask("second", "-o", "wide")...).exits(exitFailed, "node: a has 0 free")
	w.npu(ask("second", "-o", "yaml")...).exits(exitFailed, "state: waiting", "code: CardsInUse")

	w.apply(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: podless, namespace: asking},
 spec: {queue: default, tasks: [{name: w, replicas: 1, template: {spec: {` + containers + `}}}]}}`)
	w.eventually([]string{"status", "--strict"}, exitOK,
		"2 NPU jobs waiting: asking/second, asking/podless", "To see why: kubectl npu why -n asking pod/second-")
	waiting := decode[status.Report](w.npu("status", "-o", "json").exits(exitOK)).Waiting
	if answer := decode[why.Answer](w.npu(ask(waiting[0].Object, "-o", "json")...).exits(exitFailed)); answer.Causes[0].Code != "CardsInUse" {
		t.Errorf("got %+v", answer)
	}

	t.Run("rights", func(t *testing.T) {
		w := w.in(t)
		w.grant("operator", "npu-status", "npu-why")
		if r := w.npu(ask("second", "--as", "operator")...).exits(exitFailed, "[CardsInUse]"); r.lacks("not read") == nil {
			t.Errorf("the roles leave something out: %s", r)
		}
		w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant, namespace: asking, labels: {test: x}},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: npu-why}, subjects: [{kind: User, name: tenant}]}`)
		w.eventually(ask("second", "--as", "tenant"), exitFailed, "Insufficient huawei.com/Ascend910", "you may not list the cluster's nodes")
		w.npu("why", "second", "--as", "tenant").exits(exitNoAccess, "not permitted")

		w.apply(firstStatusRole)
		w.bind("early", "first")
		report := decode[status.Report](w.npu("status", "--strict", "-o", "json", "--as", "early").exits(exitOK))
		if len(report.Waiting) != 1 || !slices.Contains(report.Uncounted, "jobs.batch.volcano.sh") {
			t.Errorf("got %+v and %v", report.Waiting, report.Uncounted)
		}
		w.npu(ask(report.Waiting[0].Object, "--as", "early")...).exits(exitFailed, "[CardsInUse]", "you may not list jobs.batch")
	})

	t.Run("a Job makes no more pods after its first success, if it has no completions", func(t *testing.T) {
		w := w.in(t)
		// No kubelet looks after that node, so the test ends one pod.
		w.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: queue, namespace: asking},
 spec: {parallelism: 2, template: {spec: {restartPolicy: Never, nodeName: elsewhere, containers: [{name: main, image: job}]}}}}`)
		w.eventually(ask("queue"), exitFailed, "is starting")
		pods, err := w.client.Pods(w.ctx, "asking", "job-name=queue")
		w.must(err)
		for i, phase := range []string{"Running", "Succeeded"} {
			patch := []byte(`{"status":{"phase":"` + phase + `"}}`)
			_, err := w.Client.CoreV1().Pods("asking").Patch(w.ctx, pods[i].Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
			w.must(err)
		}
		w.eventually(ask("queue"), exitOK, "Job asking/queue is running: 1 pod on elsewhere")
	})

	w.apply("{apiVersion: v1, kind: ResourceQuota, metadata: {name: few, namespace: asking}, spec: {hard: {pods: 2}}}")
	w.eventually(ask("nothing"), exitUsage, `namespace asking has no pod or job named "nothing"`)
	w.npu("why", "service/a").exits(exitUsage, "is no type of job")
	w.npu("why", "a", "-n", "a/b").exits(exitUsage, "cannot be the name of a namespace")
	testtool.Eventually(t, func() error {
		quota, err := w.Client.CoreV1().ResourceQuotas("asking").Get(w.ctx, "few", metav1.GetOptions{})
		if err == nil && len(quota.Status.Used) == 0 {
			err = errors.New("the quota is not in force yet")
		}
		return err
	})
	deploy("third")
	w.eventually(ask("third"), exitFailed, "exceeded quota: few", "[QuotaExceeded]")
}
