//go:build vendorsuite

package mindcluster

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/webhookcases"
)

const jobsMutation = ascend.VolcanoWebhookService + "-jobs-mutate"

var (
	volcanoJobs   = schema.GroupVersionResource{Group: "batch.volcano.sh", Version: "v1alpha1", Resource: "jobs"}
	volcanoQueues = schema.GroupVersionResource{Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "queues"}
	dryRun        = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
)

// bareJob is the suite's Volcano Job without its scheduler, its gang size and its task's name.
func bareJob(t *testing.T) *unstructured.Unstructured {
	job := &unstructured.Unstructured{}
	testtool.Must(t, yaml.Unmarshal(readJob(t, "volcano-job.yaml"), job))
	spec := job.Object["spec"].(map[string]any)
	delete(spec, "schedulerName")
	delete(spec, "minAvailable")
	delete(spec["tasks"].([]any)[0].(map[string]any), "name")
	return job
}

// isFilledIn submits the bare job in a dry run. An error means that the cluster takes no job.
func (s *optionalSuite) isFilledIn(t *testing.T) (bool, error) {
	job, err := s.Dynamic.Resource(volcanoJobs).Namespace(jobs).Create(t.Context(), bareJob(t), dryRun)
	if err != nil {
		return false, err
	}
	scheduler, _, _ := unstructured.NestedString(job.Object, "spec", "schedulerName")
	gang, _, _ := unstructured.NestedInt64(job.Object, "spec", "minAvailable")
	return scheduler == ascend.Volcano && gang == 2, nil
}

var errNotFilledIn = errors.New("the bare job is not filled in")

func (s *optionalSuite) awaitWebhook(t *testing.T) {
	testtool.Eventually(t, func() error {
		filled, err := s.isFilledIn(t)
		if err == nil && !filled {
			return errNotFilledIn
		}
		return err
	})
}

func (s *optionalSuite) bareJobRuns(t *testing.T) {
	s.awaitWebhook(t)
	manifest, err := bareJob(t).MarshalJSON()
	testtool.Must(t, err)
	s.awaitGang(t, s.submitGang(t, manifest), 4)
}

func (s *optionalSuite) webhookAgreesWithCheck(t *testing.T) {
	cases := webhookcases.For(t, s.volcano)
	for _, c := range cases {
		_, err := s.Dynamic.Resource(volcanoJobs).Namespace(jobs).Create(t.Context(), c.Job, dryRun)
		if refused := err != nil; refused != (c.Refused != "") {
			t.Errorf("%s: check objects to %q, and the cluster says: %v", c.Name, c.Refused, err)
		}
	}
	t.Logf("%d jobs", len(cases))
}

func (s *optionalSuite) certificate(t *testing.T) (caBundle, resourceVersion string) {
	configurations := s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	configuration, err := configurations.Get(t.Context(), jobsMutation, metav1.GetOptions{})
	testtool.Must(t, err)
	return string(configuration.Webhooks[0].ClientConfig.CABundle), configuration.ResourceVersion
}

func (s *optionalSuite) syncLeavesCertificates(t *testing.T) {
	_, before := s.certificate(t)
	s.apply(t, s.manifests)
	if _, after := s.certificate(t); after != before {
		t.Errorf("the sync has written to %s", jobsMutation)
	}
	if filled, err := s.isFilledIn(t); !filled {
		t.Errorf("after the sync: %v", errors.Join(errNotFilledIn, err))
	}
}

// awaitProblem waits until status has a problem with the webhook's certificate, or has none.
func (s *optionalSuite) awaitProblem(t *testing.T, want bool) {
	testtool.Eventually(t, func() error {
		report, err := exec.Command(testtool.Program(t, "kubectl-npu"), "status", "--kubeconfig", s.Kubeconfig).CombinedOutput()
		if named, failed := strings.Contains(string(report), "WebhookUntrusted"), err != nil; named != want || failed != want {
			return fmt.Errorf("status says:\n%s", report)
		}
		return nil
	})
}

// takesJobsAndQueues fails the test if the API server refuses either, and says whether the job was filled in.
func (s *optionalSuite) takesJobsAndQueues(t *testing.T) (filled bool) {
	const manifest = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: new}, spec: {weight: 1}}"
	queue := &unstructured.Unstructured{}
	testtool.Must(t, yaml.Unmarshal([]byte(manifest), queue))
	_, err := s.Dynamic.Resource(volcanoQueues).Create(t.Context(), queue, dryRun)
	testtool.Must(t, err)
	filled, err = s.isFilledIn(t)
	testtool.Must(t, err)
	return filled
}

func (s *optionalSuite) restartMendsCertificate(t *testing.T) {
	s.awaitProblem(t, false)
	old, _ := s.certificate(t)
	_, err := s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(t.Context(), jobsMutation, types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]`), metav1.PatchOptions{})
	testtool.Must(t, err)
	s.awaitProblem(t, true)

	servers := metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(catalog.VolcanoAdmission)}
	testtool.Must(t, s.Client.CoreV1().Pods(ascend.VolcanoNamespace).DeleteCollection(t.Context(), metav1.DeleteOptions{}, servers))
	unchecked := 0
	testtool.Eventually(t, func() error {
		if s.takesJobsAndQueues(t) {
			return nil
		}
		unchecked++
		return errNotFilledIn
	})
	t.Logf("%d jobs and queues were taken while the webhook restarted", unchecked)
	if renewed, _ := s.certificate(t); renewed == old {
		t.Error("the new pod has the old certificate")
	}
	s.awaitProblem(t, false)
}

// pruneBlocksNothing leaves the configurations, which is the worst that an interrupted prune can do.
func (s *optionalSuite) pruneBlocksNothing(t *testing.T) {
	testtool.Must(t, s.Client.AppsV1().Deployments(ascend.VolcanoNamespace).Delete(t.Context(), "volcano-admission", metav1.DeleteOptions{}))
	testtool.Eventually(t, func() error {
		if s.takesJobsAndQueues(t) {
			return errors.New("the webhook still serves")
		}
		return nil
	})
	services := s.Client.CoreV1().Services(ascend.VolcanoNamespace)
	testtool.Must(t, services.Delete(t.Context(), ascend.VolcanoWebhookService, metav1.DeleteOptions{}))
	s.takesJobsAndQueues(t)
	s.volcanoJobRuns(t)
}
