package cli

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func volcanoJob(name string) []byte {
	return []byte("{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: " + name + ", namespace: default}, " +
		"spec: {queue: default}}")
}

func TestUninstallEndsNoJobThatItsFlagsReachOrThatStartsLate(t *testing.T) {
	w := newWorld(t)
	w.boot(server910B("a", nil))
	w.sync(strings.Replace(pluginOnly, "trainer: {managed: false}\n", "", 1))
	w.npu("wait", "--nodes", "1").exits(exitOK)

	// Neither uses an NPU.
	var owner []*kube.Object
	testtool.Eventually(t, func() (err error) {
		owner, err = w.Apply(w.ctx, volcanoJob("etl"))
		return err
	})
	const pod = "{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {nodeName: a, containers: [{name: main, image: job}]}}"
	reference := fmt.Sprintf("{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: etl, uid: %q}", owner[0].GetUID())
	w.apply(fmt.Sprintf(pod, "name: etl-0, namespace: default, ownerReferences: ["+reference+"]"))
	w.apply(fmt.Sprintf(pod, "name: lodger, namespace: mindx-dl"))
	w.npu("uninstall").exits(exitOK)
	w.npu("uninstall", "--delete-crds").exits(exitFailed, "default/etl-0 on a (--delete-crds would delete its Job etl)")
	w.npu("uninstall", "--delete-namespaces").exits(exitFailed, "mindx-dl/lodger on a (--delete-namespaces would delete it)")

	w.kubelets.Overrule(func(pod *corev1.Pod) (simulation.PodFate, bool) {
		return simulation.PodHeld, simulation.IsDevicePlugin(pod)
	})
	r := w.npu("uninstall", "--apply").says("to end, such as")
	w.job("queued", "a", eightCards, "")
	w.kubelets.Overrule(nil)
	r.exits(exitFailed, "cleaning node a: it has come into use", "default/queued on a")
	if pods, err := w.client.Pods(w.ctx, "", "npu.openfuyao.com/uninstall"); err != nil || len(pods) > 0 {
		t.Errorf("%d clean-up pods ran beside the job (%v)", len(pods), err)
	}
}

func TestAdoptSaysWhatStandsInItsWayAndWhatJobsWouldLose(t *testing.T) {
	const spec = noServices + noExtras +
		"driver: {managed: false}\nociRuntime: {managed: false}\nnodeD: {managed: false}\nexporter: {managed: false}\n"
	w := newWorld(t)
	w.boot(server910B("busy", map[string]string{"rack": "a", "row": "1"}).withIdleResource(), server910B("idle", nil).withIdleResource())
	w.apply(`{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, metadata: {name: cluster}, spec: {}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: ascend-device-plugin, namespace: kube-system, labels: {test: x}},
 spec: {selector: {matchLabels: {name: ascend-device-plugin-ds}}, template: {metadata: {labels: {name: ascend-device-plugin-ds}}, spec: {
   containers: [{name: a, image: "ascend-k8sdeviceplugin:v7.3.0",
     volumeMounts: [{name: r, mountPath: /user/cluster-info/datatrace-config}]}],
   volumes: [{name: r, hostPath: {path: /user/cluster-info/datatrace-config}}]}}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: mindio-tft, namespace: default, labels: {test: x}},
 spec: {selector: {matchLabels: {app: mindio-tft}}, template: {metadata: {labels: {app: mindio-tft}}, spec: {
   containers: [{name: a, image: provision, lifecycle: {preStop: {exec: {command: [rm, -r, /mnt/opt/sdk/tft]}}}}]}}}}`)
	w.job("trainer", "busy", eightCards, "")
	w.awaitPlugins(2)
	adopt := func(spec string, flags ...string) []string {
		return append([]string{"adopt", policyFile(t, spec), "--backup-dir", t.TempDir(), "--accept-losses"}, flags...)
	}

	w.npu(adopt(spec)...).exits(exitFailed, "its operator was not found", "--operator none")
	w.npu(adopt(spec, "--operator", "none")...).exits(exitOK,
		"devicePlugin: /user/cluster-info/datatrace-config becomes /var/lib/mindx-dl/user/cluster-info/datatrace-config")
	w.npu(adopt(spec+"pools: [{name: racks, nodeSelector: {rack: a}}, {name: rows, nodeSelector: {row: '1'}}]\n", "--operator", "none")...).
		exits(exitFailed, "These nodes match more than one pool: busy: racks, rows")

	withMindIO := strings.Replace(spec, "mindiotft: {managed: false}\n", "namespace: default\n", 1)
	w.eventually(adopt(withMindIO, "--operator", "none"), exitFailed, "have a stop hook", "--canary-only", "mindiotft on busy")
	w.npu(adopt(withMindIO, "--operator", "none", "--canary-only")...).exits(exitOK, "Move the canary")
}
