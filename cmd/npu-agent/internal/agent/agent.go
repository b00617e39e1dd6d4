// Package agent is the loop that observes one node and carries out the duties.
// All that it must remember is on the Node, so it can be killed at any moment.
package agent

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/config"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/metrics"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// pollInterval is how often the host and the configuration file are read. Sysfs
// sends no file events. Changes in the API wake the loop at once.
const pollInterval = 500 * time.Millisecond

// Options are what an Agent is made from.
type Options struct {
	NodeName string
	HoldDown time.Duration
	Settle   time.Duration
	Config   *config.File
	Host     *host.Host
	API      *rest.Config
	Log      *slog.Logger
}

// Agent looks after one node.
type Agent struct {
	Options
	client  *kube.Client
	metrics *metrics.Metrics

	nodes      *kube.Mirror[*corev1.Node]
	pods       *kube.Mirror[*corev1.Pod]
	deviceInfo *kube.Mirror[*corev1.ConfigMap]
	wake       chan struct{}
	// watchStack starts the mirrors of pods and deviceInfo, which a node without NPUs never needs.
	watchStack func()
	// allPods is for a change of plugin, and slices for DRA.
	allPods kube.OnDemand[*corev1.Pod]
	slices  kube.OnDemand[*kube.ResourceSlice]

	observed observed
	retries  map[string]*retry
	events   []*corev1.Event
	damper   *damper
	troubles map[string]string

	// For the health endpoints.
	lastPass atomic.Pointer[time.Time]
	synced   atomic.Bool
}

// New makes an agent. It sends no request.
func New(options Options) (*Agent, error) {
	a := &Agent{
		Options:  options,
		metrics:  metrics.New(),
		wake:     make(chan struct{}, 1),
		retries:  map[string]*retry{},
		damper:   newDamper(),
		troubles: map[string]string{},
	}
	a.lastPass.Store(new(time.Now()))
	var err error
	a.client, err = kube.New(options.API, func(operation string, failure error) {
		a.metrics.Request(operation, failure != nil)
		if failure != nil {
			a.Log.Warn("request failed; will try again", "operation", operation, "error", failure)
		}
	})
	if err != nil {
		return nil, err
	}
	changed := func() {
		select {
		case a.wake <- struct{}{}:
		default:
		}
	}
	equals := func(field, value string) string { return fields.OneTermEqualSelector(field, value).String() }
	onNode := equals("spec.nodeName", a.NodeName)
	a.nodes = kube.NewMirror(a.client, &corev1.Node{}, kube.Query{
		Resource: "nodes", Fields: equals("metadata.name", a.NodeName),
	}, changed)
	a.pods = kube.NewMirror(a.client, &corev1.Pod{}, kube.Query{
		Resource: "pods", Fields: onNode, Labels: node.LabelComponent + "," + node.LabelPool,
	}, changed)
	a.deviceInfo = kube.NewMirror(a.client, &corev1.ConfigMap{}, kube.Query{
		Resource: "configmaps", Namespace: ascend.DeviceInfo.Namespace, Fields: equals("metadata.name", ascend.DeviceInfo.Prefix+a.NodeName),
	}, changed)
	a.allPods.New = func() *kube.Mirror[*corev1.Pod] {
		return kube.NewMirror(a.client, &corev1.Pod{}, kube.Query{Resource: "pods", Fields: onNode}, changed)
	}
	a.slices.New = func() *kube.Mirror[*kube.ResourceSlice] {
		return kube.NewMirror(a.client, &kube.ResourceSlice{}, kube.Query{Resource: kube.SliceResource, Fields: onNode}, changed)
	}
	return a, nil
}

// Run works until ctx ends. It leaves the Node as it is: the next agent carries on.
func (a *Agent) Run(ctx context.Context) {
	var mirrors sync.WaitGroup
	defer mirrors.Wait()
	mirrors.Go(func() { a.nodes.Run(ctx) })
	a.allPods.Go, a.slices.Go = mirrors.Go, mirrors.Go
	a.watchStack = sync.OnceFunc(func() {
		mirrors.Go(func() { a.pods.Run(ctx) })
		mirrors.Go(func() { a.deviceInfo.Run(ctx) })
	})

	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		now := time.Now()
		p, synced := a.observe(ctx, now)
		if p != nil {
			a.metrics.SetPool(p.node.Labels[node.LabelPool])
			a.metrics.SetVerdict(new(p.verdict))
			p.perform(ctx)
		} else {
			a.metrics.SetVerdict(nil)
		}
		a.synced.Store(synced)
		a.lastPass.Store(&now)
		select {
		case <-ctx.Done():
		case <-a.wake:
		case <-ticker.C:
		}
	}
}

// trouble logs a lasting problem when it starts, changes and ends.
func (a *Agent) trouble(topic string, err error) {
	switch last, known := a.troubles[topic]; {
	case err == nil && known:
		delete(a.troubles, topic)
		a.Log.Info("problem is over", "topic", topic)
	case err != nil && fmt.Sprint(err) != last:
		a.troubles[topic] = fmt.Sprint(err)
		a.Log.Warn("problem", "topic", topic, "error", err)
	}
}
