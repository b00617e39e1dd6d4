//go:build nodesuite

package node

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// userPod is an ordinary user's pod, with no privilege and no mount. It prints one line, and then waits.
const userPod = `apiVersion: v1
kind: Pod
metadata: {name: %s}
spec:
  runtimeClassName: %s
  restartPolicy: Never
  securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: main
    image: ` + nodevm.ShellImage + `
    command: [/bin/sh, -ec]
    args: [%q]
    resources: {limits: {%s}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`

// The names of the two pods.
const (
	job       = "training"
	bystander = "bystander"
)

// startJob returns when a pod under the handler holds its one card open, and has the driver's library.
func (s *site) startJob() {
	s.t.Helper()
	s.startJobOn(wholeCard)
}

// startJobOn is startJob for one of any resource.
func (s *site) startJobOn(resource string) {
	s.t.Helper()
	const script = `exec 3</dev/davinci_manager 4</dev/davinci$ASCEND_VISIBLE_DEVICES; set -- /dev/davinci[0-9]*
		echo "cards: $#," /usr/local/Ascend/driver/lib64/driver/libdcmi.*`
	log := s.startPod(job, "ascend", resource+": 1", script)
	equal(s, "the job's log", log, "cards: 1, /usr/local/Ascend/driver/lib64/driver/libdcmi.so\n")
}

// startBystander starts a pod that has nothing to do with NPUs, and reports whether it runs under the Ascend runtime.
func (s *site) startBystander() (underAscend bool) {
	s.t.Helper()
	return s.startPod(bystander, "null", "", `echo "marked: $ASCEND_DOCKER_RUNTIME"`) == "marked: True\n"
}

// startPod returns the line that the script prints.
func (s *site) startPod(name, class, limits, script string) string {
	s.t.Helper()
	script = "trap 'exit 0' TERM\n" + script + "\nsleep 2147483647 & wait"
	_, err := s.cluster.Apply(s.t.Context(), fmt.Appendf(nil, userPod, name, class, script, limits))
	testtool.Must(s.t, err)
	var log []byte
	s.await("pod "+name+" has started", func() error {
		log, err = s.cluster.Client.CoreV1().Pods("default").GetLogs(name, &corev1.PodLogOptions{}).DoRaw(s.t.Context())
		if err == nil && len(log) == 0 {
			return errors.New("it has printed nothing")
		}
		return err
	})
	return string(log)
}

// stillRuns fails if a pod has ended or is being deleted. It is never restarted.
func (s *site) stillRuns(name string) {
	s.t.Helper()
	pod, err := s.cluster.Client.CoreV1().Pods("default").Get(s.t.Context(), name, metav1.GetOptions{})
	testtool.Must(s.t, err)
	equal(s, "the phase of "+name, pod.Status.Phase, corev1.PodRunning)
	equal(s, "the deletion time of "+name, pod.DeletionTimestamp, nil)
}

// deletePod returns when the kubelet has stopped the pod.
func (s *site) deletePod(name string) {
	s.t.Helper()
	s.Run(fmt.Sprint("kubectl delete pod ", name, " --timeout ", nodevm.Patience))
}
