package stack

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestTheInferenceOverlayGetsItsPodsAndASyncLeavesTheCertificate(t *testing.T) {
	c := emptyCluster(t)
	addNodes(t, c, npuNode("npu", "serve"), npuNode("other", "default"), testcluster.Node{Name: "cpu"})
	stream := npuRender(t, "", "render", testtool.Root(t, "overlays", "inference", "policy.yaml"))
	applyTwice(t, c, stream)
	eventuallyPlaced(t, c, placement{
		"npu":   podsOf("serve", "driver", "ociRuntime", "devicePlugin", "nodeD", "exporter", "rdmaDevicePlugin"),
		"other": podsOf("default", "driver", "ociRuntime", "devicePlugin", "nodeD", "exporter"),
		"cpu":   podsOf("", "trainer", "clusterd", "vcscheduler", "vccontroller", "volcano.admission", "inferOperator"),
	})

	// The server writes its certificate with an update. Here none runs, and a job is taken all the same.
	const name, certificate = "volcano-admission-service-jobs-mutate", "a certificate"
	configurations := c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	configuration := testtool.Value(configurations.Get(t.Context(), name, metav1.GetOptions{}))(t)
	configuration.Webhooks[0].ClientConfig.CABundle = []byte(certificate)
	testtool.Value(configurations.Update(t.Context(), configuration, metav1.UpdateOptions{FieldManager: "vc-webhook-manager"}))(t)
	expectNoDrift(t, c, stream)
	apply(t, c, stream)
	// Argo CD and plain kubectl apply on the client's side, the first time without a record of what they applied last.
	for range 2 {
		kubectl(t, c, stream, "apply", "--selector="+node.LabelComponent+"="+string(catalog.VolcanoAdmission))
	}
	configuration = testtool.Value(configurations.Get(t.Context(), name, metav1.GetOptions{}))(t)
	if kept := configuration.Webhooks[0].ClientConfig.CABundle; string(kept) != certificate {
		t.Errorf("after a sync the caBundle is %q", kept)
	}
	applyUnpruned(t, c, testdata(t, "jobs", "volcano-job.yaml"))
}
