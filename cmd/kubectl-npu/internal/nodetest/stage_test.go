package nodetest

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestWhatTheKubeletSaysOfAPodNamesItsStage(t *testing.T) {
	state := func(phase, state string) string {
		return "{phase: " + phase + ", containerStatuses: [{name: a, state: " + state + "}]}"
	}
	creating := state("Pending", "{waiting: {reason: ContainerCreating}}")
	const sandbox = "FailedCreatePodSandBox=Failed to create pod sandbox: rpc error: code = Unknown desc = "
	for _, c := range []struct {
		status string
		events []string
		stage  Stage
		course course
		text   string
	}{
		{"{phase: Pending}", nil, StageAdmit, underWay, "kubelet"},
		{"{phase: Failed, reason: UnexpectedAdmissionError, message: not get valid pod}", nil, StageAdmit, hasFailed, "not get valid pod"},
		{"{phase: Failed, reason: Evicted, message: low on memory}", nil, StageContainer, hasFailed, "low on memory"},
		{creating, nil, StageRuntime, underWay, "to start"},
		{creating, []string{sandbox + `failed to get sandbox runtime: no runtime for "ascend" is configured`}, StageRuntime, hasFailed, "lacks"},
		{creating, []string{sandbox + "failed to create shim task: OCI runtime create failed"}, StageRuntime, retrying, "OCI runtime"},
		{creating, []string{sandbox + "failed to setup network for sandbox"}, StagePodNetwork, retrying, "setup network"},
		{creating, []string{sandbox + "failed to get sandbox image"}, StageImage, retrying, "sandbox image"},
		{creating, []string{sandbox + "failed to setup network", "Pulling=x"}, StageImage, underWay, "pulling"},
		{state("Pending", "{waiting: {reason: ErrImagePull, message: not found}}"), nil, StageImage, retrying, "not found"},
		{state("Pending", "{waiting: {reason: CreateContainerError, message: hook}}"), nil, StageRuntime, retrying, "hook"},
		{state("Failed", "{terminated: {exitCode: 128, reason: StartError, message: hook}}"), nil, StageRuntime, hasFailed, "hook"},
		{state("Failed", `{terminated: {reason: OOMKilled, message: "npu-test: stage compute"}}`), nil, StageCompute, hasFailed, "OOM"},
		// A log cannot name a stage outside the container.
		{state("Failed", `{terminated: {exitCode: 1, message: "npu-test: failed at node: x"}}`), nil, StageContainer, hasFailed, "code 1"},
		{"{phase: Succeeded}", nil, "", hasPassed, ""},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "a"}}
		if err := yaml.UnmarshalStrict([]byte(c.status), &pod.Status); err != nil {
			t.Fatal(err)
		}
		got := locate(pod, func() (events []*corev1.Event) {
			for _, event := range c.events {
				reason, message, _ := strings.Cut(event, "=")
				events = append(events, &corev1.Event{Reason: reason, Message: message})
			}
			return events
		})
		if got.stage != c.stage || got.course != c.course || !strings.Contains(got.text, c.text) {
			t.Errorf("%s with %q: got %+v", c.status, c.events, got)
		}
	}
}
