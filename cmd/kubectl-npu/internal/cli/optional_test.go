package cli

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

func TestTheOptionalComponentsAreExportedAdoptedReportedAndRemoved(t *testing.T) {
	w := newWorld(t)
	server := server910B("a", map[string]string{ascend.LabelAccelerator: "huawei-Ascend910"})
	server.prepare = func() { server.Host.File("/dev/infiniband/rdma_cm", "") }
	w.boot(server)
	old := w.create("testdata/earlier/optional.yaml", 99)
	stray := old[len(old)-1]
	w.awaitPlugins(1)

	file, text := w.export()
	for _, want := range []string{`version: "1.12"`, "enabled: true", `fault_handling: "false"`, `rdmaHcaMax\": 63`, "logLevel: warn"} {
		if !strings.Contains(text, want) {
			t.Errorf("the policy lacks %s:\n%s", want, text)
		}
	}
	if strings.Contains(text, "patches:") || strings.Contains(text, "volumeSpec:") {
		t.Errorf("the policy needs no patch and no volume:\n%s", text)
	}

	// A named pool gets a copy of the plugin's ConfigMap, which stands for the old one.
	spec := strings.ReplaceAll(text[strings.Index(text, "\nspec:\n")+len("\nspec:"):], "\n  ", "\n")
	pooled := func(settings string) string {
		return policyFile(t, spec+"pools: [{name: a, chip: 910B"+settings+"}]")
	}
	if r := w.npu("adopt", pooled("")).exits(exitFailed); r.lacks("--accept-losses") == nil {
		t.Errorf("a pool loses no setting: %s", r)
	}
	const other = `, rdmaDevicePlugin: {config: {config.json: '{"configList": [{"resourceName": "b", "rdmaHcaMax": 1, "devices": ["c"]}]}'}}`
	w.npu("adopt", pooled(other)).exits(exitFailed, "--accept-losses", "ConfigMap kube-system/rdma-devices")

	// An earlier installation has left a namespace, which has been edited since.
	for _, object := range w.rendered(file).Objects {
		if kinds.IDOf(object) == kinds.NewID(kinds.Namespace, "", ascend.Namespace) {
			object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
			text, err := object.MarshalJSON()
			w.must(err)
			w.apply(string(text))
		}
	}

	adopt := []string{"adopt", file, "--backup-dir", t.TempDir(), "--settle", "0s", "--apply"}
	w.npu(adopt...).exits(exitFailed, "kubectl delete ValidatingWebhookConfiguration "+stray.GetName(), "nothing was changed")
	w.must(w.client.Delete(w.ctx, kinds.IDOf(stray), metav1.DeletePropagationBackground))
	w.npu(adopt...).exits(exitOK)
	w.asRendered(file)
	writtenAt := func(id kinds.ID) int {
		revision, err := strconv.Atoi(w.get(id).GetResourceVersion())
		w.must(err)
		return revision
	}
	mutation := kinds.NewID(kinds.MutatingWebhook, "", ascend.VolcanoWebhookService+"-jobs-mutate")
	if writtenAt(mutation) > writtenAt(kinds.NewID(kinds.Service, ascend.VolcanoNamespace, ascend.VolcanoWebhookService)) {
		t.Error("the old configuration still failed closed while its server was replaced")
	}

	// No server runs here, so the test writes the certificates.
	w.eventually([]string{"status"}, exitFailed, "[WebhookUntrusted]", "inferOperator", "rdmaDevicePlugin", "volcano.admission")
	for _, object := range w.rendered(file).Objects {
		if id := kinds.IDOf(object); kinds.IsWebhook(id.GroupKind()) {
			const patch = `[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "bmV3"}]`
			w.must(w.client.Patch(w.ctx, id, types.JSONPatchType, []byte(patch)))
		}
	}
	w.eventually([]string{"status", "-f", file}, exitOK, "The cluster runs what the policy says")
	w.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: old, labels: {test: x}},
 webhooks: [{name: old.volcano.sh, admissionReviewVersions: [v1], sideEffects: None,
  clientConfig: {service: {namespace: volcano-system, name: volcano-admission-service}}}]}`)
	w.npu("status").exits(exitFailed, "[StrayWebhook]", "MutatingWebhookConfiguration old")

	w.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: dpuinfo-gone, namespace: kube-system, labels: {test: x}}}")
	w.npu("uninstall", "--leftovers").exits(exitOK, "ConfigMap kube-system/dpuinfo-gone")
	w.npu("uninstall", "--apply").exits(exitOK, "instancesets.mindcluster.huawei.com", "/var/log/mindx-dl/k8s-rdma-shared-dp")
	w.nothingIsLeft()
	if w.get(mutation) != nil {
		t.Errorf("%s is left", mutation)
	}
}

func TestARoleWithoutWebhookConfigurationsIsEnoughUntilTheStackHasAWebhook(t *testing.T) {
	w := newWorld(t)
	webhooks := regexp.MustCompile(`(mutating|validating)webhookconfigurations`)
	for _, role := range []string{"npu-status", "npu-policy"} {
		earlier := webhooks.ReplaceAllString(documentedRoles(t)[role], "validatingadmissionpolicies")
		w.apply(strings.Replace(earlier, "metadata:\n", "metadata:\n  labels: {test: x}\n", 1))
		w.bind("earlier", role)
	}
	file := w.sync(pluginOnly)
	w.npu("wait", "-f", file, "--for", "synced", "--as", "earlier").exits(exitOK)
	w.sync(pluginOnly + "volcano: {version: '1.9', admission: {enabled: true}}")
	w.npu("status", "-f", file, "--as", "earlier").exits(exitNoAccess, "mutatingwebhookconfigurations")
}
