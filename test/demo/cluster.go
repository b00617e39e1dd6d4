package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

//go:embed policy.yaml
var policy []byte

//go:embed isolation.yaml
var isolation []byte

// defaultNamespace admits what "npu-render example" prints.
const defaultNamespace = `apiVersion: v1
kind: Namespace
metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: baseline}}`

// driverVersion is the policy's.
const driverVersion = "25.5.0"

var servers = []struct {
	name   string
	labels map[string]string
	chip   node.Chip
	cards  int
	faults map[int]string
}{
	{name: "control-1", labels: map[string]string{"node-role.kubernetes.io/control-plane": ""}},
	{name: "train-1", chip: node.Chip910B, cards: 8},
	{name: "train-2", chip: node.Chip910B, cards: 8, faults: map[int]string{3: "80E01801"}},
	{name: "infer-1", chip: node.Chip310P, cards: 4},
}

// failures collects what goes wrong in a host tree, which has no test to end.
type failures struct{ err error }

func (f *failures) Helper() {}
func (f *failures) Fatalf(format string, args ...any) {
	f.err = errors.Join(f.err, fmt.Errorf(format, args...))
}

// populate adds the servers, the stack and the jobs, and waits until they have settled.
func (d demo) populate(ctx context.Context, kubelets *simulation.Simulation) error {
	for _, server := range servers {
		failed := &failures{}
		host := hosttree.At(failed, filepath.Join(d.Dir, "nodes", server.name))
		if server.cards > 0 {
			host.Cards(server.chip, server.cards).Driver(driverVersion)
		}
		if failed.err != nil {
			return failed.err
		}
		agent := &simulation.AgentRuntime{Cluster: d.Cluster, Host: host, Program: filepath.Join(d.bin, "npu-agent")}
		machine := &simulation.Machine{
			Node: testcluster.Node{Name: server.name, Labels: server.labels}, Host: host,
			Runtime: &runtime{AgentRuntime: agent, failed: failed, installed: driverVersion},
		}
		machine.SetHealth(simulation.Health{Faults: server.faults})
		if err := kubelets.Add(ctx, machine); err != nil {
			return err
		}
	}
	if err := d.applyPolicy(ctx); err != nil {
		return err
	}
	if err := testtool.Poll(ctx, func() error { return d.settled(ctx) }); err != nil {
		return err
	}
	if _, err := d.Apply(ctx, slices.Concat(isolation, []byte("---\n"+defaultQueue+"\n---\n"+defaultNamespace))); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := d.submit(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) policyFile() string { return filepath.Join(d.Dir, "policy.yaml") }

func (d demo) applyPolicy(ctx context.Context) error {
	if err := os.WriteFile(d.policyFile(), policy, 0o644); err != nil {
		return err
	}
	manifests, err := d.npuRender(ctx, "render", d.policyFile())
	if err == nil {
		_, err = d.Apply(ctx, manifests)
	}
	return err
}

func (d demo) npuRender(ctx context.Context, args ...string) ([]byte, error) {
	var findings bytes.Buffer
	command := exec.CommandContext(ctx, filepath.Join(d.bin, "npu-render"), args...)
	command.Stderr = &findings
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("npu-render %s: %w\n%s", args[0], err, &findings)
	}
	return output, nil
}

// settled fails until each node has the reason that the demo is to show, and every pod is ready.
func (d demo) settled(ctx context.Context) error {
	for _, server := range servers {
		want := node.ReasonReady
		if len(server.faults) > 0 {
			want = node.ReasonDevicesUnhealthy
		}
		n, err := d.Client.CoreV1().Nodes().Get(ctx, server.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		isWanted := func(c corev1.NodeCondition) bool { return c.Type == node.ConditionReady && c.Reason == string(want) }
		if server.cards > 0 && !slices.ContainsFunc(n.Status.Conditions, isWanted) {
			return fmt.Errorf("node %s does not report %s", server.name, want)
		}
	}
	daemonSets, err := d.Client.AppsV1().DaemonSets("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, set := range daemonSets.Items {
		if set.Status.NumberReady < set.Status.DesiredNumberScheduled {
			return fmt.Errorf("a pod of %s is not ready", set.Name)
		}
	}
	// status also reports a missing view of ClusterD's. Its only error may be the faulty card.
	status := exec.CommandContext(ctx, filepath.Join(d.bin, "kubectl-npu"), "status", "--kubeconfig", d.Kubeconfig)
	if output, _ := status.CombinedOutput(); bytes.Count(output, []byte("ERROR")) != 1 {
		return fmt.Errorf("the stack has not settled:\n%s", output)
	}
	return nil
}
