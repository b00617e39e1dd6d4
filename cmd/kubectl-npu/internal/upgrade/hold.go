package upgrade

import (
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

const (
	// labelHeld goes with the hold, so that a run can list the held nodes without reading all others.
	labelHeld = stack.AnnotationUpgrade
	// maintenanceReason is the value that an upgrade gives the maintenance label. A label with this value is the upgrade's to remove.
	maintenanceReason = "driver-upgrade"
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
	// Test is true if the node must pass a test, whichever run finishes its upgrade.
	Test bool `json:"test,omitempty"`
	// Sharing is true if the node has a layout, or is to get or to lose one.
	Sharing bool `json:"sharing,omitempty"`
	// DeviceUsers are the DaemonSets whose pods must be ready again.
	DeviceUsers []string `json:"deviceUsers,omitempty"`
	// Failure is why the last attempt ended.
	Failure string `json:"failure,omitempty"`
	// RebootFrom is the one boot whose end this upgrade may approve. It is written before that approval.
	RebootFrom string `json:"rebootFrom,omitempty"`
	// Lock is zero while no run works on the node.
	Lock lock `json:"lock,omitzero"`
}

var errUnreadable = errors.New("its annotation " + stack.AnnotationUpgrade + " cannot be read; --abort removes it")

// holdOn returns nil for a node that no upgrade holds. Its only error is errUnreadable.
func holdOn(n *corev1.Node) (*hold, error) {
	text, held := n.Annotations[stack.AnnotationUpgrade]
	if !held {
		return nil, nil
	}
	var h *hold
	if json.Unmarshal([]byte(text), &h) != nil || h == nil {
		return nil, errUnreadable
	}
	return h, nil
}

func newHold(n stack.Node, canary bool, deviceUsers []string) *hold {
	h := &hold{
		Cordoned: n.Spec.Unschedulable, Maintenance: n.InMaintenance() && !inOurMaintenance(n.Node), Canary: canary, DeviceUsers: deviceUsers,
		Present: n.Report.Present, Healthy: n.Report.Healthy, Allocatable: n.Allocatable(),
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
	metav1.SetMetaDataLabel(&n.ObjectMeta, labelHeld, "")
	return err
}

func inOurMaintenance(n *corev1.Node) bool {
	return n.Labels[node.LabelMaintenance] == maintenanceReason
}

// endMaintenance lets the device users back, unless someone else has sent them away.
func endMaintenance(n *corev1.Node) {
	if inOurMaintenance(n) {
		delete(n.Labels, node.LabelMaintenance)
	}
	removeStaleSoftLabel(n)
}

// isMarked says whether Restore would change the node.
func isMarked(n stack.Node) bool {
	return n.HeldByUpgrade() || inOurMaintenance(n.Node) || metav1.HasLabel(n.ObjectMeta, labelHeld)
}

// Restore takes off whatever an upgrade has put on a node. It never cordons, and it
// uncordons only where the hold says that the cordon is the upgrade's.
func Restore(n *corev1.Node) {
	if h, _ := holdOn(n); h != nil && !h.Cordoned {
		n.Spec.Unschedulable = false
	}
	delete(n.Annotations, stack.AnnotationUpgrade)
	delete(n.Labels, labelHeld)
	endMaintenance(n)
}
