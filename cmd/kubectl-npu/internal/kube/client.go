// Package kube holds the API clients that every command shares, and the few
// ways in which they are used: paged lists, guarded node updates and polling.
package kube

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
)

// Client reaches one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// Interval is the pause between two looks at something that is awaited.
	Interval time.Duration
	// Patience is the longest that one request takes, with its repeats while the server restarts.
	Patience time.Duration
	// Say is told when a request begins to wait for the server.
	Say func(string)

	kinds kindCache
}

// New makes the clients. It sends no request.
func New(config *rest.Config, interval time.Duration) (*Client, error) {
	config = rest.CopyConfig(config)
	// Each command bounds its own concurrency, and the server has priority and fairness.
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	client := &Client{Interval: interval, Patience: time.Minute, Say: func(string) {}, kinds: kindCache{lock: make(chan struct{}, 1)}}
	readyz := *server
	readyz.Path = path.Join("/", server.Path, "readyz")
	httpClient := &http.Client{Timeout: config.Timeout, Transport: &patientTransport{next: transport, client: client, readyz: &readyz}}
	if client.Dynamic, err = dynamic.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if client.Metadata, err = metadata.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	if client.Interface, err = kubernetes.NewForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	return client, nil
}

// Node reads one node.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

// EditNode applies edit to the node's current metadata and spec, and writes
// them if they changed. A concurrent writer makes it start again, so neither
// side's taints or labels are lost.
func (c *Client) EditNode(ctx context.Context, name string, edit func(*corev1.Node) error) error {
	err := retry.RetryOnConflict(Conflicts(), func() error {
		before, err := c.Node(ctx, name)
		if err != nil {
			return err
		}
		after := before.DeepCopy()
		if err := edit(after); err != nil || equality.Semantic.DeepEqual(before, after) {
			return err
		}
		return c.patchNode(ctx, before, after)
	})
	if err != nil {
		return fmt.Errorf("updating node %s: %w", name, err)
	}
	return nil
}

// Conflicts is how patiently a write is retried on an object that others write too.
func Conflicts() wait.Backoff {
	return wait.Backoff{Steps: 12, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}
}
