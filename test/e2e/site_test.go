package e2e

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/engineer"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	oldDriver = "25.5.0"
	newDriver = "25.5.1"
)

// site is an air-gapped cluster, its registry and its engineer.
type site struct {
	*engineer.Engineer
	t        *testing.T
	cluster  *testcluster.Cluster
	mirror   mirror
	kubelets *simulation.Simulation
	servers  map[string]*server
}

func newSite(t *testing.T) *site {
	testtool.RequireRoot(t)
	dist, outside := t.TempDir(), startMirror(t)
	testtool.Must(t, engineer.Release(dist, outside.host+"/platform"))
	s := &site{cluster: testcluster.New(t, testcluster.Options{Restricted: true}), mirror: startMirror(t), servers: map[string]*server{}}
	s.t, s.Engineer = t, engineer.New(t, dist, s.cluster.Kubeconfig)
	for _, name := range []string{"control-1", "train-1", "train-2", "infer-1"} {
		s.servers[name] = startServer(t, strings.TrimPrefix(s.cluster.Config.Host, "https://"), s.mirror.host)
	}
	s.kubelets = simulation.Start(s.cluster, simulation.Options{Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	t.Cleanup(s.kubelets.Stop)
	return s
}

// join brings a server into the cluster. One with cards comes with the gate taint,
// and with the packages of both drivers where an air-gapped site puts them.
func (s *site) join(name string, chip node.Chip, cards int) {
	s.t.Helper()
	server := s.servers[name]
	machine := &simulation.Machine{
		Node: testcluster.Node{Name: name, Labels: map[string]string{corev1.LabelArchStable: runtime.GOARCH}}, Host: server.Host, Runtime: server,
	}
	if cards > 0 {
		server.Cards(chip, cards)
		machine.Taints = []corev1.Taint{{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}}
		for _, driver := range []string{oldDriver, newDriver} {
			server.Put("/tmp/driver_pkg", testnode.Package{Version: driver, Chip: strings.ToLower(string(chip))}.Zip())
		}
	}
	testtool.Must(s.t, s.kubelets.Add(s.t.Context(), machine))
}

func (s *site) node(name string) *corev1.Node {
	s.t.Helper()
	n, err := s.cluster.Client.CoreV1().Nodes().Get(s.t.Context(), name, metav1.GetOptions{})
	testtool.Must(s.t, err)
	return n
}

// sync does what a merge and a GitOps controller would, and waits for that many NPU nodes.
func (s *site) sync(nodes int) {
	s.t.Helper()
	s.Run("npu-render render policy.yaml -o rendered")
	s.Run("kubectl apply --server-side -k rendered >/dev/null")
	s.wait(nodes)
}

func (s *site) wait(nodes int) {
	s.t.Helper()
	s.Run(fmt.Sprintf("kubectl npu wait --policy policy.yaml --nodes %d --timeout 4m", nodes))
}

// startJob has the scheduler place a container that holds the driver's device open, and returns its node.
func (s *site) startJob() string {
	s.t.Helper()
	image := s.mirror.host + "/team/training:v1"
	s.mirror.push(image, testnode.File{Name: wire.Program[1:], Data: []byte(s.servers["control-1"].Read(wire.Program))})
	s.Run(`kubectl create namespace team
kubectl label namespace team pod-security.kubernetes.io/enforce=privileged
kubectl -n team create serviceaccount training
kubectl -n team create -f - <<END
apiVersion: v1
kind: Pod
metadata: {name: training}
spec:
  serviceAccountName: training
  runtimeClassName: ascend
  restartPolicy: Never
  containers:
  - name: main
    image: ` + image + `
    command: [` + wire.Program + `, train, /dev/davinci_manager]
    resources: {limits: {huawei.com/Ascend910: 8}}
    volumeMounts: [{name: device, mountPath: /dev/davinci_manager}]
  volumes: [{name: device, hostPath: {path: /dev/davinci_manager, type: File}}]
END
kubectl -n team wait pod/training --for=condition=Ready --timeout=4m`)
	return s.jobsNode()
}

// jobsNode fails unless the job's first process still runs.
func (s *site) jobsNode() string {
	s.t.Helper()
	pods := s.cluster.Client.CoreV1().Pods("team")
	testtool.Eventually(s.t, func() error {
		if log, err := pods.GetLogs("training", &corev1.PodLogOptions{}).DoRaw(s.t.Context()); string(log) != "holding\n" {
			return errors.Join(fmt.Errorf("the job's log is %q, want one start", log), err)
		}
		return nil
	})
	job, err := pods.Get(s.t.Context(), "training", metav1.GetOptions{})
	testtool.Must(s.t, err)
	if job.Status.Phase != corev1.PodRunning || job.DeletionTimestamp != nil {
		s.t.Fatalf("the job is %s, with deletion time %v", job.Status.Phase, job.DeletionTimestamp)
	}
	return job.Spec.NodeName
}
