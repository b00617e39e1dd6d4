// Package testcluster runs a throw-away Kubernetes control plane on loopback:
// etcd, kube-apiserver, kube-controller-manager and kube-scheduler. There is no
// kubelet, so no container runs; package simulation stands in for one.
//
// A test package shares one cluster, which starts when a test first asks for it:
//
//	var shared = testcluster.Shared{Options: testcluster.Options{Restricted: true}}
//
//	func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }
//
//	func TestSomething(t *testing.T) {
//		cluster := shared.Get(t)
//		...
//		testtool.Eventually(t, func() error { ... })
//	}
//
// New gives one test a cluster of its own, and Start serves programs that are
// not tests.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// ServiceIP is the address of the Service "kubernetes".
const ServiceIP = "10.96.0.1"

// Options says how a cluster differs from the default one.
type Options struct {
	// Restricted enforces the Pod Security level "restricted" in every namespace
	// that has no label of its own, apart from kube-system.
	Restricted bool
	// Controllers is the controller manager's --controllers list; the service
	// account controller is always added. The default is every controller but
	// node-lifecycle-controller. Without that one, Nodes stay Ready with no
	// heartbeats, and new Nodes are not tainted as not ready.
	Controllers []string
	// AuditPolicy, the text of an audit policy, turns on the log at AuditLog.
	AuditPolicy string
	// AtServiceIP has the API server listen where pods look for it, at port 443 of ServiceIP, and not on loopback.
	// That address must be one of the test's own network namespace.
	AtServiceIP bool
	// APIServerFlags are added to the API server's command line.
	APIServerFlags []string
	// FieldManager owns the fields that Apply sets, in place of the constant.
	FieldManager string
	// FeatureGates is the --feature-gates of all three programs.
	FeatureGates string
}

// Cluster is a running control plane. Its clients act as an administrator and
// have no rate limit.
type Cluster struct {
	// Dir holds keys, data and each program's log. Stop removes it.
	Dir string
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string
	// AuditLog is the path of the audit log, one JSON event a line, if there is one.
	AuditLog string

	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface

	options   Options
	ports     ports
	paths     map[string]string
	processes map[string]*testtool.Process
}

// Start starts an empty cluster and waits until it can admit pods. ctx bounds
// only the start. If a program is not installed, the error wraps
// testtool.ErrMissing. After an error nothing is left running.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	paths := map[string]string{}
	for _, name := range programs {
		path, err := testtool.Find(name)
		if err != nil {
			return nil, err
		}
		paths[name] = path
	}
	dir, err := os.MkdirTemp("", "testcluster-")
	if err != nil {
		return nil, fmt.Errorf("start the cluster: %w", err)
	}
	c := &Cluster{Dir: dir, options: options, paths: paths, processes: map[string]*testtool.Process{}}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("start the cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) (err error) {
	if c.ports, err = pickPorts(); err != nil {
		return err
	}
	if err := c.startEtcd(); err != nil {
		return err
	}
	if err := c.writeCredentials(); err != nil {
		return err
	}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return err
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if err := c.startControllers(); err != nil {
		return err
	}
	return c.awaitNamespace(ctx, "default")
}

// Stop ends the programs and removes Dir. The data is disposable, so there is
// nothing that a graceful stop would save.
func (c *Cluster) Stop() error {
	for _, name := range programs {
		c.kill(name)
	}
	c.ports.release()
	return os.RemoveAll(c.Dir)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }
