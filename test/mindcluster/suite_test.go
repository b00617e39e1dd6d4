//go:build vendorsuite

package mindcluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"text/template"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

const (
	// control is the node without cards.
	control = "control"
	// shares is how often each 310P is offered.
	shares = 4
	// jobs is the namespace of every job.
	jobs = "jobs"
)

var hardware = []vendorrig.Hardware{
	{Name: control},
	{Name: "train-1", Chip: ascend.Chip910B, Cards: 8},
	{Name: "train-2", Chip: ascend.Chip910B, Cards: 8},
	{Name: "train-3", Chip: ascend.Chip910B, Cards: 8},
	{Name: "train-4", Chip: ascend.Chip910B, Cards: 8},
	{Name: "infer-1", Chip: ascend.Chip310P, Cards: 3},
}

const jobsNamespace = `apiVersion: v1
kind: Namespace
metadata: {name: ` + jobs + `, labels: {pod-security.kubernetes.io/enforce: privileged}}
`

// forJobs is what the suite's jobs need besides the stack.
const forJobs = jobsNamespace + `---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: ` + roundsQueue + `}
spec: {weight: 1}
`

// suite is the one stack that all steps share.
type suite struct {
	*vendorrig.Stack
	// These are what the applied policy says.
	clusterD, networkRequired bool
}

// Each step starts from what the one before has left, as the programs remember a card's faults.
func TestOurStackWithTheVendorsPrograms(t *testing.T) {
	programs := findPrograms(t)
	s := &suite{Stack: vendorrig.Start(t, programs, hardware...), clusterD: true}
	s.applyPolicy(t)
	s.apply(t, []byte(forJobs))

	if !t.Run("every program starts and passes its probes", s.everyProgramRuns) {
		t.FailNow()
	}
	t.Run("an AscendJob gets two whole nodes and a rank table", s.ascendJobRuns)
	t.Run("a Volcano Job gets exactly its cards", s.volcanoJobRuns)
	t.Run("first faults", func(t *testing.T) { s.compare(t, s.firstFaults()) })
	t.Run("the exporter shows a faulty card", s.exporterShowsFaults)
	t.Run("repeated faults", func(t *testing.T) { s.compare(t, s.repeatedFaults()) })
	t.Run("the advice of status is followed", func(t *testing.T) { s.compare(t, s.releasedCards()) })
	t.Run("every program has stayed up", s.everyProgramRuns)
	t.Run("without ClusterD", func(t *testing.T) {
		s.removeClusterD(t)
		s.compare(t, s.faultsWithoutClusterD())
	})
	t.Run("the training network", s.trainingNetworkCounts)
	t.Run("no request was forbidden", s.nothingWasForbidden)
}

func findPrograms(t *testing.T) vendorrig.Programs {
	t.Helper()
	programs, err := vendorrig.FindPrograms(os.Getenv("VENDOR_PROGRAMS"))
	testtool.Must(t, err)
	t.Log("MindCluster", programs.Release)
	testtool.Program(t, "kubectl-npu") // Built now, so that no wait includes that time.
	return programs
}

// policyFrom fills in a template of testdata.
func policyFrom[T any](t *testing.T, name string, values T) string {
	t.Helper()
	var policy strings.Builder
	testtool.Must(t, template.Must(template.ParseFiles(filepath.Join("testdata", name))).Execute(&policy, values))
	return policy.String()
}

func (s *suite) apply(t *testing.T, manifests []byte) {
	t.Helper()
	_, err := s.Apply(t.Context(), manifests)
	testtool.Must(t, err)
}

func (s *suite) applyPolicy(t *testing.T) {
	t.Helper()
	policy := policyFrom(t, "policy.yaml", struct {
		Release                   string
		ClusterD, NetworkRequired bool
		Shares                    int
	}{s.Programs.Release, s.clusterD, s.networkRequired, shares})
	s.apply(t, renderPolicy(t, policy))
}

func renderPolicy(t *testing.T, policy string) []byte {
	t.Helper()
	var findings strings.Builder
	render := exec.Command(testtool.Program(t, "npu-render"), "render", "-")
	render.Stdin, render.Stderr = strings.NewReader(policy), &findings
	manifests, err := render.Output()
	if err != nil {
		t.Fatalf("render the policy: %v\n%s", err, &findings)
	}
	return manifests
}

// removeClusterD switches it off and prunes its Deployment. The ConfigMaps that it wrote stay behind, as they would after a sync.
func (s *suite) removeClusterD(t *testing.T) {
	s.clusterD = false
	s.applyPolicy(t)
	testtool.Must(t, s.Client.AppsV1().Deployments(ascend.Namespace).Delete(t.Context(), "clusterd", metav1.DeleteOptions{}))
	testtool.Eventually(t, func() error {
		deployments, err := s.Client.AppsV1().Deployments("").List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, deployment := range deployments.Items {
			if !rolledOut(deployment) {
				return fmt.Errorf("%s is still rolling out", deployment.Name)
			}
		}
		return nil
	})
	s.everyProgramRuns(t)
}

func rolledOut(d appsv1.Deployment) bool {
	seen := d.Status.ObservedGeneration == d.Generation
	return seen && d.Status.Replicas == d.Status.UpdatedReplicas && d.Status.ReadyReplicas == *d.Spec.Replicas
}
