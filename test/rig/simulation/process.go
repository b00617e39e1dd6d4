package simulation

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// AgentRuntime runs a machine's agent as a plain process, which needs no privilege.
// It runs no other container: npu-setup works only as root.
type AgentRuntime struct {
	Cluster *testcluster.Cluster
	Host    *hosttree.Host
	// Program is the built npu-agent. Flags follow the pod's own arguments. Unless they set
	// --settle, it removes the gate taint without waiting.
	Program string
	Flags   []string

	process atomic.Pointer[os.Process]
}

// Prepare has no image to pull.
func (*AgentRuntime) Prepare(context.Context, *corev1.Pod) error { return nil }

// Runs is true of the agent.
func (*AgentRuntime) Runs(_ *corev1.Pod, c corev1.Container) bool {
	return len(c.Command) > 0 && c.Command[0] == "/npu-agent"
}

// Ready is always true: the agents share this machine's ports, so none of them listens.
func (*AgentRuntime) Ready(context.Context, *Container) bool { return true }

// Freeze makes the running agent hang. Its pod stays ready.
func (r *AgentRuntime) Freeze() error { return r.process.Load().Signal(syscall.SIGSTOP) }

// Run runs the agent with its pod's arguments, ConfigMap and token.
func (r *AgentRuntime) Run(ctx context.Context, c *Container) (int, error) {
	account := r.outside(c, serviceAccountDir)
	kubeconfig := filepath.Join(account, "kubeconfig")
	server := &clientcmdapi.Cluster{Server: r.Cluster.Config.Host, CertificateAuthority: filepath.Join(account, "ca.crt")}
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"pod": server},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"pod": {TokenFile: filepath.Join(account, "token")}},
		Contexts:       map[string]*clientcmdapi.Context{"pod": {Cluster: "pod", AuthInfo: "pod"}},
		CurrentContext: "pod",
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
	command := exec.Command(r.Program, slices.Concat(args, []string{"--kubeconfig=" + kubeconfig, "--listen=", "--settle=0s"}, r.Flags)...)
	command.Env = c.Env
	agent, err := testtool.StartProcess(command, r.Host.Path(c.Log))
	if err != nil {
		return 0, err
	}
	defer agent.Kill()
	r.process.Store(command.Process)
	for agent.Exited() == nil {
		if !pause(ctx, tick) {
			return 0, nil
		}
	}
	return 0, fmt.Errorf("the agent stopped: %w", agent.Exited())
}

// outside returns where a path of the container lies on this machine.
func (r *AgentRuntime) outside(c *Container, inside string) string {
	return r.Host.Path(c.OnHost(inside))
}
