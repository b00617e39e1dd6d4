package main

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// job is a user's pod.
type job struct {
	name, pool string
	cards      int
	command    string
	// settled recognises the state that the demo is to show.
	settled func(*corev1.Pod) bool
}

// jobs are submitted in this order: one that runs, one that then finds no node, and one that crashes.
var jobs = []job{
	{"finetune", "train", 4, "train", func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }},
	{"pretrain", "train", 8, "train", func(pod *corev1.Pod) bool { return len(pod.Status.Conditions) > 0 }},
	{"serve", "infer", 1, "false", func(pod *corev1.Pod) bool {
		return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].State.Waiting != nil
	}},
}

// submit makes a pod of what npu-render example prints, and waits until it has settled.
func (d demo) submit(ctx context.Context, j job) error {
	manifest, err := d.npuRender(ctx, "example", d.policyFile(), "--kind", "pod", "--pool", j.pool, "--cards", strconv.Itoa(j.cards))
	if err != nil {
		return err
	}
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict(manifest, &pod); err != nil {
		return err
	}
	pod.Name, pod.Spec.RestartPolicy = j.name, corev1.RestartPolicyAlways
	container := &pod.Spec.Containers[0]
	container.Image, container.Command = "example.com/"+j.name+":v1", []string{j.command}
	pods := d.Client.CoreV1().Pods(metav1.NamespaceDefault)
	if _, err := pods.Create(ctx, &pod, metav1.CreateOptions{}); err != nil {
		return err
	}
	return testtool.Poll(ctx, func() error {
		now, err := pods.Get(ctx, j.name, metav1.GetOptions{})
		if err == nil && !j.settled(now) {
			return fmt.Errorf("pod %s has not settled", j.name)
		}
		return err
	})
}
