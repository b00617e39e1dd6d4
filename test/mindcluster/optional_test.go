//go:build vendorsuite

package mindcluster

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// optionalSuite is a stack with the components that a policy must ask for.
type optionalSuite struct {
	*suite
	volcano   version.Version
	manifests []byte
}

var optionalHardware = hardware[:3]

func TestOptionalComponentsWithTheVendorsPrograms(t *testing.T) {
	line := os.Getenv("VENDOR_VOLCANO")
	if line == "" {
		t.Skip("VENDOR_VOLCANO does not give the version of the Volcano in VENDOR_PROGRAMS, such as 1.12")
	}
	volcano, wellFormed := version.Parse(line + ".0")
	if !wellFormed {
		t.Fatalf("VENDOR_VOLCANO is %q, and should be like 1.12", line)
	}
	programs := findPrograms(t)
	testtool.Must(t, programs.CheckOptional())
	policy := policyFrom(t, "optional-policy.yaml", struct{ Release, Volcano string }{programs.Release, volcano.Line()})
	s := &optionalSuite{volcano: volcano, manifests: renderPolicy(t, policy)}
	s.suite = &suite{Stack: vendorrig.StartWithServices(t, programs, optionalHardware...), clusterD: true}
	for _, server := range optionalHardware[1:] {
		s.Servers[server.Name].AddRDMACard()
	}
	s.apply(t, s.manifests)
	s.apply(t, []byte(forJobs))

	if !t.Run("every program starts and passes its probes", s.everyOptionalProgramRuns) {
		t.FailNow()
	}
	t.Run("a bare job is filled in, and its gang placed", s.bareJobRuns)
	t.Run("the webhook refuses what check does", s.webhookAgreesWithCheck)
	t.Run("a second sync leaves the certificates", s.syncLeavesCertificates)
	t.Run("an AscendJob runs beside the webhook", s.ascendJobRuns)
	t.Run("the infer operator starts a service", s.serviceStarts)
	t.Run("the RDMA plugin offers its card and reports on it", s.rdmaIsOffered)
	t.Run("every program has stayed up", s.everyOptionalProgramRuns)
	t.Run("status finds a lost certificate, and its advice mends it without blocking", s.restartMendsCertificate)
	t.Run("a prune that starts with the server blocks nothing", s.pruneBlocksNothing)
	t.Run("no request was forbidden", s.nothingOptionalWasForbidden)
}

func (s *optionalSuite) everyOptionalProgramRuns(t *testing.T) {
	withCards := optionalHardware[1:]
	for component, copies := range map[catalog.Name]int{
		catalog.VolcanoAdmission: 1, catalog.InferOperator: 1, catalog.RDMADevicePlugin: len(withCards),
		catalog.VCScheduler: 1, catalog.VCController: 1, catalog.Trainer: 1, catalog.ClusterD: 1,
	} {
		testtool.Eventually(t, func() error { return s.passesProbes(t.Context(), component, copies) })
	}
	for _, server := range withCards {
		testtool.Eventually(t, func() error { return s.offersCards(t.Context(), server) })
	}
	for pod, starts := range s.Kubelets.Starts() {
		if starts > 1 {
			t.Errorf("%s was started %d times", pod, starts)
		}
	}
}

func (s *optionalSuite) serviceStarts(t *testing.T) {
	sets := s.Dynamic.Resource(schema.GroupVersionResource{Group: "mindcluster.huawei.com", Version: "v1", Resource: "inferservicesets"})
	name := s.submitGang(t, readJob(t, "inferserviceset.yaml"))
	s.awaitGang(t, name, 8)
	leadsToRole := func(service corev1.Service) bool {
		return slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.TargetPort.IntVal == 8000 })
	}
	testtool.Eventually(t, func() error {
		set, err := sets.Namespace(jobs).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if ready, _, _ := unstructured.NestedInt64(set.Object, "status", "readyReplicas"); ready != 1 {
			return fmt.Errorf("the set's status is %v", set.Object["status"])
		}
		services, err := s.Client.CoreV1().Services(jobs).List(t.Context(), metav1.ListOptions{})
		if err == nil && !slices.ContainsFunc(services.Items, leadsToRole) {
			err = fmt.Errorf("no Service leads to the role's port: %v", services.Items)
		}
		return err
	})
}

func (s *optionalSuite) rdmaIsOffered(t *testing.T) {
	for _, server := range optionalHardware[1:] {
		testtool.Eventually(t, func() error { return s.offersRDMA(t.Context(), server.Name) })
	}
}

func (s *optionalSuite) offersRDMA(ctx context.Context, server string) error {
	n, err := s.Client.CoreV1().Nodes().Get(ctx, server, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if offered := n.Status.Allocatable["huawei.com/ub_rdma"]; offered.Value() != 8 {
		return fmt.Errorf("%s offers %v", server, n.Status.Allocatable)
	}
	report, err := s.Client.CoreV1().ConfigMaps(ascend.RDMAInfo.Namespace).Get(ctx, ascend.RDMAInfo.Prefix+server, metav1.GetOptions{})
	if err == nil && !strings.Contains(report.Data["DpuInfoCfg"], vendorrig.RDMACard) {
		err = fmt.Errorf("the report on %s lacks its card: %v", server, report.Data)
	}
	return err
}

func (s *optionalSuite) nothingOptionalWasForbidden(t *testing.T) {
	s.nothingWasForbidden(t)
	counts, _, err := s.Requests()
	testtool.Must(t, err)
	for _, account := range []string{"volcano-system:volcano-admission", "mindx-dl:infer-operator-manager", "kube-system:rdma-shared-dp-sa"} {
		count := counts["system:serviceaccount:"+account]
		t.Logf("%s made %d requests", account, count)
		if count == 0 {
			t.Errorf("the audit log has no request of %s", account)
		}
	}
}
