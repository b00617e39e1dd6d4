package main

import (
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// agentRuntime runs a machine's agent as a plain process, which needs no privilege.
// It runs no other container: npu-setup works only as root.
type agentRuntime struct {
	demo demo
	host *hosttree.Host
}

func (agentRuntime) Prepare(context.Context, *corev1.Pod) error { return nil }

func (agentRuntime) Runs(c corev1.Container) bool {
	return len(c.Command) > 0 && c.Command[0] == "/npu-agent"
}

func (agentRuntime) Ready(context.Context, *simulation.Container) bool { return true }

func (r agentRuntime) Run(ctx context.Context, c *simulation.Container) (int, error) {
	account := r.outside(c, serviceAccountDir)
	kubeconfig := filepath.Join(account, "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"demo": {Server: r.demo.Config.Host, CertificateAuthority: filepath.Join(account, "ca.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"demo": {TokenFile: filepath.Join(account, "token")}},
		Contexts:       map[string]*clientcmdapi.Context{"demo": {Cluster: "demo", AuthInfo: "demo"}},
		CurrentContext: "demo",
	}, kubeconfig); err != nil {
		return 0, err
	}
	var args []string
	for _, arg := range c.Argv[1:] {
		if flag, value, _ := strings.Cut(arg, "="); path.IsAbs(value) {
			arg = flag + "=" + r.outside(c, value)
		}
		args = append(args, arg)
	}
	// The agents share this machine's ports, so none of them listens.
	command := exec.Command(filepath.Join(r.demo.bin, "npu-agent"), append(args, "--kubeconfig="+kubeconfig, "--listen=")...)
	command.Env = c.Env
	agent, err := testtool.StartProcess(command, r.host.Path(c.Log))
	if err != nil {
		return 0, err
	}
	defer agent.Kill()
	for agent.Exited() == nil {
		select {
		case <-ctx.Done():
			return 0, nil
		case <-time.After(time.Second):
		}
	}
	return 0, fmt.Errorf("the agent stopped: %w", agent.Exited())
}

// outside returns where a path of the container lies on this machine.
func (r agentRuntime) outside(c *simulation.Container, inside string) string {
	onHost := inside
	for _, mount := range c.Mounts {
		if rest, under := strings.CutPrefix(inside+"/", mount.Target+"/"); under {
			onHost = path.Join(mount.Source, rest)
		}
	}
	return r.host.Path(onHost)
}
