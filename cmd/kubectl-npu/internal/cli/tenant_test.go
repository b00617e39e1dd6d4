package cli

import (
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

const tenantsImage = "example.com/team/other:1"

// lookAlikes applies what anyone could in a namespace of their own, and returns how to take it away.
func (w *world) lookAlikes(namespace string) (remove func()) {
	text, err := os.ReadFile("testdata/look-alikes.yaml")
	w.must(err)
	objects := w.apply(strings.ReplaceAll(string(text), "NAMESPACE", namespace))
	return func() {
		for _, ref := range kube.IDs(objects) {
			if w.get(ref) == nil {
				w.t.Errorf("%s was deleted", ref)
			}
			w.must(w.client.Delete(w.ctx, ref, metav1.DeletePropagationBackground))
		}
	}
}

func lookAlikesChangeNothing(w *world, file string) {
	w.apply(firstStatusRole) // It cannot read the evidence.
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: a-team, annotations: {npu.openfuyao.com/generated: "true"}}}`)
	w.bind("first", "first")
	defer w.lookAlikes("a-team")()
	defer w.lookAlikes("default")()
	defer func() {
		namespace := kinds.NewID(kinds.Namespace, "", "a-team")
		w.must(w.client.Patch(w.ctx, namespace, types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`)))
	}()

	for _, user := range []string{"viewer", "first"} {
		w.npu("status", "--as", user).exits(exitOK, "Ready: 4 of 4", "agent running 5/5", "and so ignored: DaemonSet a-team/")
	}
	w.npu("wait", "-f", file).exits(exitOK)
	w.npu("upgrade").exits(exitOK, "needs an upgrade")
	w.npu("adopt", file).exits(exitOK, "Everything has been adopted", "It will change nothing")
	agent, err := w.Client.AppsV1().DaemonSets("npu-system").Get(w.ctx, "npu-agent", metav1.GetOptions{})
	w.must(err)
	plan := w.npu("uninstall", "-o", "wide").exits(exitOK, "from the image "+agent.Spec.Template.Spec.Containers[0].Image+", as root",
		"PodTemplate npu-system/npu-uninstall", "are left alone: DaemonSet a-team/", "PodTemplate default/npu-uninstall")
	_, steps, _ := strings.Cut(plan.stdout.String(), "Plan:")
	steps, _, _ = strings.Cut(steps, "Afterwards:")
	if strings.Contains(steps, "a-team/") || strings.Contains(steps, "default/copy") || strings.Contains(steps, tenantsImage) {
		w.t.Errorf("a step has something of the tenant's:\n%s", steps)
	}
	archive := filepath.Join(w.t.TempDir(), "bundle.tar.gz")
	w.npu("bundle", archive, "--node", "odd").exits(exitOK)
	for name := range unpack(w, archive) {
		if strings.Contains(name, "/pods/a-team/") {
			w.t.Errorf("the bundle has %s", name)
		}
	}

	// A job does not hide behind our label.
	w.apply(`{apiVersion: v1, kind: Pod, metadata: {name: hidden, namespace: a-team, labels: {npu.openfuyao.com/component: x}},
 spec: {nodeName: train-2, containers: [{name: main, image: job, ` + eightCards + `}]}}`)
	w.npu("status").exits(exitOK, "a-team/hidden Pod 8 1 train-2")
	w.npu("uninstall").exits(exitFailed, "a-team/hidden on train-2")
	w.must(w.Client.CoreV1().Pods("a-team").Delete(w.ctx, "hidden", *metav1.NewDeleteOptions(0)))
}
