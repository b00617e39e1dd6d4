package agent

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
)

// edit collects changes to a Node, and keeps the list of what the agent owns in
// step with them.
type edit struct {
	node  *corev1.Node
	owned node.Owned
	patch kube.Patch
}

func (p *pass) edit() *edit {
	e := &edit{node: p.node, owned: decode[node.Owned](p.node, node.AnnotationOwned)}
	e.patch.Metadata = kube.PatchMetadata{Labels: map[string]*string{}, Annotations: map[string]*string{}}
	if e.owned.Labels == nil {
		e.owned.Labels = map[string]string{}
	}
	return e
}

// forgetLost drops from the list what someone else has changed or removed.
func (e *edit) forgetLost() {
	maps.DeleteFunc(e.owned.Labels, func(key, written string) bool {
		value, set := e.node.Labels[key]
		return !set || value != written
	})
	if !hasGate(e.node, e.owned.Taint) {
		e.owned.Taint = ""
	}
}

func (e *edit) label(key, value string) {
	e.owned.Labels[key] = value
	if old, set := e.node.Labels[key]; !set || old != value {
		e.patch.Metadata.Labels[key] = &value
	}
}

func (e *edit) unlabel(key string) {
	delete(e.owned.Labels, key)
	if _, set := e.node.Labels[key]; set {
		e.patch.Metadata.Labels[key] = nil
	}
}

func (e *edit) annotate(key, value string) {
	if !slices.Contains(e.owned.Annotations, key) {
		e.owned.Annotations = append(e.owned.Annotations, key)
		slices.Sort(e.owned.Annotations)
	}
	if e.node.Annotations[key] != value {
		e.patch.Metadata.Annotations[key] = &value
	}
}

func (e *edit) taint(key string) {
	e.owned.Taint = key
	e.patch.Spec = &kube.PatchSpec{Taints: append(slices.Clone(e.node.Spec.Taints), gateTaint(key))}
}

func (e *edit) untaint(key string) {
	if e.owned.Taint == key {
		e.owned.Taint = ""
	}
	e.patch.Spec = &kube.PatchSpec{Taints: slices.DeleteFunc(slices.Clone(e.node.Spec.Taints), isGate(key))}
}

// commit writes the edit, if it changes anything. The patch carries the resource
// version, because the taint list is replaced whole and because a label may have
// become someone else's since it was read.
func (p *pass) commit(ctx context.Context, e *edit) error {
	if owned := encode(e.owned); owned != e.node.Annotations[node.AnnotationOwned] {
		e.patch.Metadata.Annotations[node.AnnotationOwned] = &owned
	}
	if len(e.patch.Metadata.Labels)+len(e.patch.Metadata.Annotations) == 0 && e.patch.Spec == nil {
		return nil
	}
	return p.patchNode(ctx, e.patch)
}

func (p *pass) patchNode(ctx context.Context, patch kube.Patch) error {
	updated, err := p.client.PatchNode(ctx, p.node, patch)
	if err == nil {
		p.nodes.Remember(updated)
		p.node = updated
	}
	return err
}

func encode[T node.Report | node.Owned](value T) string {
	data, _ := json.Marshal(value) // Both types are plain data.
	return string(data)
}
