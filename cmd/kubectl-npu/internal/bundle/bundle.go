// Package bundle gathers what a support request needs into one archive. It
// never asks the API server for a Secret.
package bundle

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/version"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Options bound the archive's size.
type Options struct {
	// Rendered, if set, is compared with the cluster.
	Rendered *stack.Rendered
	// Nodes are those whose pods, logs and device reports are wanted. If there
	// are none, MaxNodes are picked, those with problems first.
	Nodes    []string
	MaxNodes int
	// Tail is how many lines of each log to keep.
	Tail int
}

// Result says what an archive holds.
type Result struct {
	File  string `json:"file"`
	Files int    `json:"files"`
	// Nodes are those whose pods and logs are in it.
	Nodes []string `json:"nodes"`
	// Missing has a line for each part that could not be read.
	Missing []string `json:"missing,omitempty"`
}

type collector struct {
	client *kube.Client
	Options
	*archive
}

// Write writes a gzipped tar archive. A part that cannot be read is listed in
// the archive and in the result, and is no error.
func Write(ctx context.Context, client *kube.Client, out io.Writer, options Options) (*Result, error) {
	live, err := stack.ReadWith(ctx, client, options.Rendered)
	if err == nil {
		err = live.CheckInstalled()
	}
	if err != nil {
		return nil, err
	}
	for _, name := range options.Nodes {
		if _, err := live.NPUNode(name); err != nil {
			return nil, err
		}
	}
	c := &collector{client, options, newArchive(out)}
	server, err := client.Discovery().ServerVersionWithContext(ctx)
	c.text("versions.txt", fmt.Sprintf("kubectl-npu %s\nKubernetes %s\n", version.String(), server), err)

	report, err := status.Collect(ctx, client, status.Options{Rendered: options.Rendered})
	if err == nil {
		c.text("status.txt", report.Text(status.Style{Wide: true}), nil)
	}
	c.yaml("status.yaml", report, err)
	chosen := c.choose(live, report)
	for _, n := range live.NPUNodes() {
		c.yaml("nodes/"+n.Name+".yaml", n.Node, nil)
	}
	c.objects(ctx, live, chosen)
	c.pods(ctx, live, chosen)
	c.events(ctx, live)
	jobs, err := live.Jobs(ctx, client, stack.UsesNPUs)
	var lines []string
	for _, job := range stack.DescribeJobs(jobs) {
		lines = append(lines, words.Line(job))
	}
	c.text("jobs.txt", strings.Join(append(lines, ""), "\n"), err)

	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	err = c.close()
	return &Result{Files: c.files, Nodes: chosen, Missing: c.missing}, err
}

func (c *collector) choose(live *stack.Stack, report *status.Report) []string {
	if len(c.Nodes) > 0 {
		return c.Nodes
	}
	var candidates, chosen []string
	if report != nil {
		for _, problem := range report.Problems {
			candidates = append(candidates, problem.Nodes...)
		}
	}
	for _, name := range append(candidates, words.Each(live.NPUNodes())...) {
		if len(chosen) < c.MaxNodes && !slices.Contains(chosen, name) {
			chosen = append(chosen, name)
		}
	}
	return chosen
}

func (c *collector) objects(ctx context.Context, live *stack.Stack, nodes []string) {
	for _, kind := range stack.Kinds() {
		objects, err := c.client.List(ctx, kind, metav1.ListOptions{LabelSelector: node.LabelComponent})
		if stack.IsRefusalForDRA(kind, err) && !slices.ContainsFunc(live.Workloads, stack.IsOfDRA) {
			continue
		}
		c.miss("objects/"+kind.Kind, err)
		for _, object := range objects {
			if live.Owns(object) {
				c.object(kinds.IDOf(object), object, nil)
			}
		}
	}
	var others []kinds.ID
	for _, workload := range live.Foreign {
		if workload.Component() != "" || status.IsNPUPlugin(workload) {
			others = append(others, workload.ID())
		}
	}
	for _, name := range nodes {
		for _, reports := range stack.NodeReports() {
			others = append(others, kinds.NewID(kinds.ConfigMap, reports.Namespace, reports.Prefix+name))
		}
	}
	for _, ref := range others {
		if object, err := c.client.Get(ctx, ref); object != nil || err != nil {
			c.object(ref, object, err)
		}
	}
}

func (c *collector) object(ref kinds.ID, object *kube.Object, err error) {
	c.yaml(path.Join("objects", ref.Kind, ref.Namespace, ref.Name+".yaml"), object, err)
}

var nodeEventNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem}

// events keeps those about NPU nodes and about the stack's workloads and their pods.
func (c *collector) events(ctx context.Context, live *stack.Stack) {
	nodes := map[string]bool{}
	for _, n := range live.NPUNodes() {
		nodes[n.Name] = true
	}
	var lines []string
	err := kube.Each(ctx, c.client.CoreV1().Events("").List, metav1.ListOptions{}, func(event *corev1.Event) {
		about := event.InvolvedObject
		// Any namespace can hold an event that says it is about a node.
		aboutNode := about.Kind == "Node" && nodes[about.Name] && slices.Contains(nodeEventNamespaces, event.Namespace)
		aboutStack := slices.ContainsFunc(live.Workloads, func(w stack.Workload) bool {
			return event.Namespace == w.GetNamespace() && strings.HasPrefix(about.Name, w.GetName())
		})
		if !aboutNode && !aboutStack {
			return
		}
		id := kinds.ID{Kind: about.Kind, Namespace: about.Namespace, Name: about.Name}
		stamp := kube.LastSeen(event).UTC().Format(time.RFC3339)
		lines = append(lines, words.Line(fmt.Sprintf("%s %s %s %s: %s", stamp, event.Type, event.Reason, id, event.Message))+"\n")
	})
	slices.Sort(lines)
	c.text("events.txt", strings.Join(lines, ""), err)
}
