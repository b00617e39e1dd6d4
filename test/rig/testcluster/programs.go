package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"

	nodeLifecycle = "node-lifecycle-controller"
)

var programs = []string{scheduler, controllerManager, apiServer, etcd}

const restrictedAdmission = `apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
- name: PodSecurity
  configuration:
    apiVersion: pod-security.admission.config.k8s.io/v1
    kind: PodSecurityConfiguration
    defaults: {enforce: restricted, enforce-version: latest}
    exemptions: {namespaces: [kube-system]}
`

func (c *Cluster) run(name string, args ...string) error {
	cmd := exec.Command(c.paths[name], args...)
	// Memory is cheaper here than the collector's CPU time. etcd 3.4 refuses to
	// run on arm64 unless told to.
	cmd.Env = append(os.Environ(), "GOGC=300", "ETCD_UNSUPPORTED_ARCH=arm64")
	process, err := testtool.StartProcess(cmd, c.path(name+".log"))
	if err != nil {
		return err
	}
	c.processes[name] = process
	return nil
}

func (c *Cluster) kill(name string) {
	if process := c.processes[name]; process != nil {
		process.Kill()
		delete(c.processes, name)
	}
}

// await polls check, but gives up at once when a program has ended.
func (c *Cluster) await(ctx context.Context, check func() error) error {
	var ended error
	err := testtool.Poll(ctx, func() error {
		for _, process := range c.processes {
			if ended = process.Exited(); ended != nil {
				return nil
			}
		}
		return check()
	})
	return errors.Join(ended, err)
}

// awaitNamespace waits for the default service account, without which the
// namespace refuses pods.
func (c *Cluster) awaitNamespace(ctx context.Context, name string) error {
	return c.await(ctx, func() error {
		_, err := c.Client.CoreV1().ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) startEtcd() error {
	client, peer := loopbackURL(c.ports.etcd), loopbackURL(c.ports.peer)
	return c.run(etcd, "--name=test", "--data-dir="+c.path("etcd"), "--unsafe-no-fsync",
		"--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=test="+peer)
}

func (c *Cluster) apiAddress() (ip, port string) {
	if c.options.AtServiceIP {
		return ServiceIP, "443"
	}
	return "127.0.0.1", strconv.Itoa(c.ports.api)
}

// StopAPIServer kills the API server, for a test of an outage.
func (c *Cluster) StopAPIServer() { c.kill(apiServer) }

// RestartAPIServer kills the API server and starts it again.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.StopAPIServer()
	return c.StartAPIServer(ctx)
}

// StartAPIServer undoes StopAPIServer, and waits until the server is ready. Its
// address, data and credentials stay the same.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	ip, port := c.apiAddress()
	args := []string{
		"--etcd-servers=" + loopbackURL(c.ports.etcd),
		"--bind-address=" + ip, "--advertise-address=" + ip, "--secure-port=" + port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--cert-dir=" + c.Dir, "--tls-cert-file=" + c.path(certFile), "--tls-private-key-file=" + c.path(keyFile),
		"--token-auth-file=" + c.path(tokenFile), "--authorization-mode=Node,RBAC",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=" + c.path(keyFile), "--service-account-signing-key-file=" + c.path(keyFile),
		"--allow-privileged",
		// Cluster IPs lead nowhere here, so a webhook is called at its endpoints, and one without any fails at once.
		"--enable-aggregator-routing=true",
	}
	if !c.runsNodeLifecycle() {
		// Nothing else would ever lift the not-ready taint.
		args = append(args, "--disable-admission-plugins=TaintNodesByCondition")
	}
	if c.options.Restricted {
		if err := os.WriteFile(c.path("admission.yaml"), []byte(restrictedAdmission), 0o600); err != nil {
			return err
		}
		args = append(args, "--admission-control-config-file="+c.path("admission.yaml"))
	}
	if c.options.AuditPolicy != "" {
		if err := os.WriteFile(c.path("audit-policy.yaml"), []byte(c.options.AuditPolicy), 0o600); err != nil {
			return err
		}
		c.AuditLog = c.path("audit.log")
		args = append(args, "--audit-policy-file="+c.path("audit-policy.yaml"), "--audit-log-path="+c.AuditLog)
	}
	args = append(args, "--feature-gates="+c.options.FeatureGates)
	if err := c.run(apiServer, append(args, c.options.APIServerFlags...)...); err != nil {
		return err
	}
	return c.await(ctx, func() error {
		if err := c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return fmt.Errorf("%s is not ready: %w", apiServer, err)
		}
		return nil
	})
}

func (c *Cluster) controllers() []string {
	if c.options.Controllers == nil {
		return []string{"*", "-" + nodeLifecycle}
	}
	return append([]string{"serviceaccount-controller"}, c.options.Controllers...)
}

func (c *Cluster) runsNodeLifecycle() bool {
	list := c.controllers()
	byWildcard := slices.Contains(list, "*") && !slices.Contains(list, "-"+nodeLifecycle)
	return byWildcard || slices.Contains(list, nodeLifecycle)
}

func (c *Cluster) startControllers() error {
	common := []string{
		"--kubeconfig=" + c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=500", "--kube-api-burst=1000", "--feature-gates=" + c.options.FeatureGates,
	}
	if err := c.run(scheduler, common...); err != nil {
		return err
	}
	return c.run(controllerManager, append(common,
		"--controllers="+strings.Join(c.controllers(), ","),
		"--root-ca-file="+c.path(certFile), "--service-account-private-key-file="+c.path(keyFile),
		"--flex-volume-plugin-dir="+c.path("flex"))...)
}
