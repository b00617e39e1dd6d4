package upgrade

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// hold is what a node was like before its upgrade. It goes on the Node in the
// same write as the cordon, and off in the same write as the uncordon.
type hold struct {
	Cordoned    bool `json:"cordoned"`
	Maintenance bool `json:"maintenance"`
	// Present and Healthy are the cards that must come back, and Allocatable the NPU resources.
	Present     int  `json:"present"`
	Healthy     int  `json:"healthy"`
	Allocatable int  `json:"allocatable"`
	Canary      bool `json:"canary,omitempty"`
	// DeviceUsers are the DaemonSets whose pods must be ready again.
	DeviceUsers []string `json:"deviceUsers,omitempty"`
	// Failure is why the last attempt ended.
	Failure string `json:"failure,omitempty"`
}

// holdOn returns nil for a node that no upgrade holds.
func holdOn(n *corev1.Node) (*hold, error) {
	text, held := n.Annotations[stack.AnnotationUpgrade]
	if !held {
		return nil, nil
	}
	var h hold
	if err := json.Unmarshal([]byte(text), &h); err != nil {
		return nil, fmt.Errorf("node %s: annotation %s cannot be read, so its earlier state is unknown; "+
			"restore the node and remove the annotation: %w", n.Name, stack.AnnotationUpgrade, err)
	}
	return &h, nil
}

func newHold(n stack.Node, canary bool, deviceUsers []string) *hold {
	h := &hold{
		Cordoned: n.Spec.Unschedulable, Maintenance: n.InMaintenance(), Canary: canary, DeviceUsers: deviceUsers,
		Present: n.Report.Present, Healthy: n.Report.Healthy, Allocatable: stack.CountNPUs(n.Status.Allocatable),
	}
	// A node whose old driver offered nothing has to show that the new one works.
	if h.Healthy == 0 {
		h.Present, h.Healthy, h.Allocatable = n.Report.Expected, max(n.Report.Expected, 1), 1
	}
	return h
}

func (h *hold) writeTo(n *corev1.Node) error {
	text, err := json.Marshal(h)
	metav1.SetMetaDataAnnotation(&n.ObjectMeta, stack.AnnotationUpgrade, string(text))
	return err
}

// endMaintenance lets the device users back, unless someone else had sent them away.
func (h *hold) endMaintenance(n *corev1.Node) error {
	if !h.Maintenance {
		delete(n.Labels, node.LabelMaintenance)
	}
	return nil
}

// Restore puts a held node back as it was, and does nothing to any other.
func Restore(n *corev1.Node) error {
	h, err := holdOn(n)
	if h == nil {
		return err
	}
	n.Spec.Unschedulable = h.Cordoned
	delete(n.Annotations, stack.AnnotationUpgrade)
	return h.endMaintenance(n)
}
