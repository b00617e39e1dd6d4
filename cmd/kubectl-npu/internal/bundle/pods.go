package bundle

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

const logBytes = 4 << 20

// pods keeps the chosen nodes' pods, the cluster-wide services', and a few more that are in trouble.
func (c *collector) pods(ctx context.Context, live *stack.Stack, nodes []string) {
	var pods []*corev1.Pod
	troubled := 0
	err := kube.Each(ctx, c.client.CoreV1().Pods("").List, metav1.ListOptions{LabelSelector: node.LabelComponent}, func(pod *corev1.Pod) {
		switch {
		case !live.OwnsPod(pod):
			return
		case slices.Contains(nodes, pod.Spec.NodeName), stack.RoleOf(pod) == catalog.Service:
		case stack.TroubleOf(pod) != nil && troubled < c.MaxNodes:
			troubled++
		default:
			return
		}
		pods = append(pods, pod)
	})
	c.miss("pods", err)
	c.miss("pods", kube.ForEach(ctx, pods, kube.Writers, func(pod *corev1.Pod) error {
		c.pod(ctx, pod)
		return nil
	}))
}

func (c *collector) pod(ctx context.Context, pod *corev1.Pod) {
	dir := path.Join("pods", pod.Namespace, pod.Name)
	c.yaml(dir+"/pod.yaml", pod, nil)
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		// The node writes the status, and the name becomes a file's.
		if !slices.ContainsFunc(kinds.Containers(&pod.Spec), func(c *corev1.Container) bool { return c.Name == container.Name }) {
			continue
		}
		if container.State.Waiting == nil {
			c.log(ctx, pod, container.Name, dir+"/"+container.Name+".log", false)
		}
		if container.LastTerminationState.Terminated != nil {
			c.log(ctx, pod, container.Name, dir+"/"+container.Name+".previous.log", true)
		}
	}
}

// log keeps whatever part of a log has arrived, and lists the rest as missing.
func (c *collector) log(ctx context.Context, pod *corev1.Pod, container, name string, previous bool) {
	log, err := c.client.Log(ctx, pod, &corev1.PodLogOptions{
		Container: container, Previous: previous, Timestamps: true, TailLines: new(int64(c.Tail)), LimitBytes: new(int64(logBytes)),
	})
	if err == nil {
		log, err = checkLog(log)
	}
	if missed := c.miss(name, err); !missed || log != "" {
		c.text(name, log, nil)
	}
}

var timestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)

// checkLog separates a log from the error that ends it. The kubelet has answered 200 before it asks the
// engine for the log, so it can only append a failure to the text: with no timestamp, and with no newline.
func checkLog(text string) (log string, err error) {
	if len(text) >= logBytes {
		return text, fmt.Errorf("the newest lines are cut off at %d MiB; pass a smaller --tail", logBytes>>20)
	}
	start := strings.LastIndex(strings.TrimSuffix(text, "\n"), "\n") + 1
	last := text[start:]
	unfinished := last != "" && !strings.HasSuffix(last, "\n") && !timestamp.MatchString(last)
	if unfinished || strings.HasPrefix(last, "unable to retrieve container logs") {
		return text[:start], fmt.Errorf("the kubelet says: %s", last)
	}
	return text, nil
}
