package cli

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const vnpuAndDRA = noServices + noExtras + `kubernetesVersion: "1.34"
driver: {managed: false}
ociRuntime: {managed: false}
devicePlugin: {managed: false}
nodeD: {managed: false}
exporter: {managed: false}
dra: {deviceClasses: {}}
pools:
- {name: default, enabled: false}
- {name: claims, nodeSelector: {rack: a}, dra: {managed: true, kubeletPlugin: {}}}
- {name: parts, nodeSelector: {rack: b}, vnpu: {managed: true, clientUpdate: {}, devicePlugin: {deviceSplitCount: 10}}}
`

// claim makes a pod that claims whole cards.
func (w *world) claim(name string, cards int) (end func()) {
	w.apply(fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s, namespace: default},
 spec: {devices: {requests: [{name: npu, exactly: {deviceClassName: full.npu.huawei.com, count: %d}}]}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: %[1]s, namespace: default},
 spec: {containers: [{name: main, image: job}], resourceClaims: [{name: npu, resourceClaimName: %[1]s}]}}`, name, cards))
	return func() {
		w.must(w.Client.CoreV1().Pods("default").Delete(w.ctx, name, *metav1.NewDeleteOptions(0)))
		claims := w.Client.ResourceV1().ResourceClaims("default")
		w.must(claims.Delete(w.ctx, name, metav1.DeleteOptions{}))
		testtool.Eventually(w.t, func() error {
			if _, err := claims.Get(w.ctx, name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
				return fmt.Errorf("the claim %s is not gone: %w", name, err)
			}
			return nil
		})
	}
}

// claimJob has the scheduler give a pod two cards through DRA.
func (w *world) claimJob() (end func()) {
	end = w.claim("claimer", 2)
	testtool.Eventually(w.t, func() error {
		pod, err := w.Client.CoreV1().Pods("default").Get(w.ctx, "claimer", metav1.GetOptions{})
		if err == nil && pod.Spec.NodeName == "" {
			err = fmt.Errorf("the pod is not placed: %v", pod.Status.Conditions)
		}
		return err
	})
	return end
}

func (w *world) bootVNPUAndDRA() {
	var servers []*machine
	for name, rack := range map[string]string{"a": "a", "b": "b", "idle": "b"} {
		m := server910B(name, map[string]string{"rack": rack, node.LabelPresent: ""})
		m.prepare = func() {
			for _, file := range []string{
				"/usr/local/bin/npu-smi", "/usr/local/sbin/npu-smi", "/sys/fs/cgroup/cgroup.procs", "/dev/davinci_manager",
				"/var/lib/kubelet/plugins/.keep", "/var/lib/kubelet/plugins_registry/.keep",
			} {
				m.Host.File(file, "")
			}
		}
		servers = append(servers, m)
	}
	w.boot(servers...)
	w.must(simulation.DRAPlugin{Client: w.Client, Node: "a", Mode: ascend.ModeFull}.Publish(w.ctx, 8))
	for _, name := range []string{"b", "idle"} {
		w.must(simulation.VNPUPlugin{Client: w.Client, Node: name, Cards: 8, Split: 10}.Offer(w.ctx))
	}
	w.t.Cleanup(func() {
		w.must(w.Client.ResourceV1().ResourceSlices().DeleteCollection(w.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
}

const oneVNPU = "resources: {limits: {huawei.com/vnpu-number: 1, huawei.com/vnpu-cores: 50}}"

func TestTheCommandsKnowTheNodesAndJobsOfVNPUAndDRA(t *testing.T) {
	w := newWorld(t)
	w.bootVNPUAndDRA()
	file := w.sync(vnpuAndDRA)
	w.npu("wait", "--nodes", "3").exits(exitOK)
	endClaim, endVNPU := w.claimJob(), w.job("sharer", "b", oneVNPU, "")

	w.npu("status", "-f", file).exits(exitOK, "The cluster runs what the policy says")
	w.npu("status", "node/a").exits(exitOK, "npu-7", "default/claimer")
	w.npu("status", "node/b").exits(exitOK, "npu-7", "default/sharer")
	w.npu("test").exits(exitFailed, "through vNPU or DRA, for which there is no test")
	endGreedy := w.claim("greedy", 7)
	w.eventually([]string{"why", "greedy"}, exitFailed, "the scheduler says", "cannot allocate all claims")
	endGreedy()
	exported, _ := w.export()
	w.npu("status", "-f", exported).exits(exitOK, "The cluster runs what the policy says")

	w.npu("uninstall").exits(exitFailed,
		"default/claimer on a (has a resource claim)", "default/sharer on b (requests 1 huawei.com/vnpu-number)")
	endClaim()
	endVNPU()
	w.npu("uninstall", "--apply").exits(exitOK, "DeviceClass")
	w.nothingIsLeft()
	for _, name := range []string{"a", "b"} {
		for _, key := range node.PluginLabels() {
			if value, isLeft := w.node(name).Labels[key]; isLeft {
				t.Errorf("%s still has %s=%s", name, key, value)
			}
		}
	}
}

func TestTheOperatorsVNPUAndDRAAreExportedAndAdoptedBesideTheirJobs(t *testing.T) {
	w := newWorld(t)
	w.bootVNPUAndDRA()
	const daemonSet = `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s, namespace: %s, labels: {test: x}},
 spec: {selector: {matchLabels: {app: old-%[1]s}}, template: {metadata: {labels: {app: old-%[1]s}}, spec: {nodeSelector: {rack: %[3]s},
  containers: [{name: a, image: "r.example.com/%[4]s:1.0.0", %[5]s}]}}}}`
	w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: xpu}}")
	w.apply(fmt.Sprintf(daemonSet, "npu-dra-kubeletplugin", "kube-system", "a", "npu-dra-plugin", "args: [--cdi-root=/etc/cdi]"))
	w.apply(fmt.Sprintf(daemonSet, "npu-device-plugin-daemonset", "xpu", "b", "npu-device-plugin",
		"command: [/opt/xpu/bin/npu-device-plugin], args: [--device-split-count=10]"))
	w.apply(`{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: full.npu.huawei.com, labels: {test: x}}, spec: {}}`)
	defer w.claimJob()()
	defer w.job("sharer", "b", oneVNPU, "")()

	file, text := w.export()
	for _, want := range []string{"cdiRoot: /etc/cdi", "deviceSplitCount: 10"} {
		if !strings.Contains(text, want) {
			t.Errorf("the policy lacks %s:\n%s", want, text)
		}
	}
	adopt := []string{"adopt", file, "--backup-dir", t.TempDir(), "--settle", "0s"}
	w.npu(adopt...).exits(exitOK)
	w.npu(append(adopt, "--apply")...).exits(exitOK)
	w.eventually([]string{"status", "-f", file}, exitOK, "The cluster runs what the policy says")
}
