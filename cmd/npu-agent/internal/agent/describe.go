package agent

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/labels"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
)

// describe writes the labels, the endpoint and the report in one patch.
func (p *pass) describe(ctx context.Context) error {
	e := p.edit()
	e.forgetLost()
	if p.config.NodeLabels {
		set, remove := labels.Plan(p.choice.Pool, p.facts)
		for key, value := range set {
			e.label(key, value)
		}
		for _, key := range remove {
			e.unlabel(key)
		}
	}
	p.labelPlugin(e)
	p.labelSharing(e)

	before := p.node.Labels[node.LabelPool]
	after, err := p.nextPool(ctx)
	if err != nil {
		return err
	}
	if after == "" {
		e.unlabel(node.LabelPool)
	} else {
		e.label(node.LabelPool, after)
	}
	found := p.observed.endpoint
	moved := found.URL != "" && found.URL != p.node.Annotations[node.AnnotationEndpoint]
	if found.URL != "" {
		e.annotate(node.AnnotationEndpoint, found.URL)
		e.annotate(node.AnnotationEndpointSource, string(found.Source))
	}
	e.annotate(node.AnnotationReport, encode(p.verdict.Report))
	if err := p.commit(ctx, e); err != nil {
		return err
	}

	if moved {
		p.Log.Info("endpoint found", "endpoint", found.URL, "source", found.Source)
	}
	switch after {
	case before:
	case "":
		p.record(corev1.EventTypeNormal, "PoolLeft", "left pool "+before)
	default:
		p.record(corev1.EventTypeNormal, "PoolJoined", "joined pool "+after)
	}
	return nil
}

// nextPool returns the pool label to write now. Between two pools a node is in
// none until the old pool's pods are gone, so it never runs two device plugins.
func (p *pass) nextPool(ctx context.Context) (string, error) {
	if label, decided := p.poolInHandover(); decided {
		return label, nil
	}
	current, wanted := p.node.Labels[node.LabelPool], p.choice.Label
	ofAnotherPool := func(pod *corev1.Pod) bool { return pod.Labels[node.LabelPool] != wanted }
	switch {
	case current == wanted:
		return wanted, nil
	case current != "" || slices.ContainsFunc(p.stack, ofAnotherPool):
		return "", nil
	case p.node.Annotations[node.AnnotationOwned] == "":
		return wanted, nil // It never was in a pool.
	}
	// The watch of pods can lag behind that of the Node.
	pods, err := p.pods.Fetch(ctx)
	if err != nil || slices.ContainsFunc(stackPods(p.config, pods), ofAnotherPool) {
		return "", err
	}
	return wanted, nil
}

// injectEndpoint copies the endpoint to the node's runtime pod, which reads it
// through a downward API volume.
func (p *pass) injectEndpoint(ctx context.Context) error {
	url := p.observed.endpoint.URL
	if url == "" {
		return nil
	}
	for _, pod := range p.stack {
		isRuntime := pod.Namespace == p.config.Namespace && readiness.ComponentOf(pod) == node.OCIRuntime
		if !isRuntime || pod.DeletionTimestamp != nil || pod.Annotations[node.AnnotationEndpoint] == url {
			continue
		}
		updated, err := p.client.PatchPod(ctx, pod, kube.Patch{
			Metadata: kube.PatchMetadata{Annotations: map[string]*string{node.AnnotationEndpoint: &url}},
		})
		if err != nil {
			return err
		}
		p.pods.Remember(updated)
		p.Log.Info("endpoint injected", "pod", pod.Name, "endpoint", url)
	}
	return nil
}
