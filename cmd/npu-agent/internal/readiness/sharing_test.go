package readiness

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

const (
	whole310P = "huawei.com/Ascend310P"
	slice310P = "huawei.com/Ascend310P-4c.3cpu"
	twoCut    = "static=2xvir04_3c@0,1"
)

// addSharing gives the pool a layout, and the node its sharing pod.
func (o *Observation) addSharing(desired string) {
	pod := o.Pods[0].DeepCopy()
	pod.Labels[node.LabelComponent] = string(catalog.Sharing)
	o.Pods, o.Pool.Settings.Layout = append(o.Pods, pod), desired
}

// serving is a server with four 310P cards, which offers nothing yet.
func serving(desired, applied string, state node.StepState) *Observation {
	o := healthy()
	o.NPUs, o.HoldDown = cards(node.Chip310P, 4), 0
	o.addSharing(desired)
	o.Software.Layout, _ = sharing.Parse(applied)
	o.Software.Sharing = &node.Step{State: state, Message: "chip 1: no memory"}
	o.Node.Status.Capacity, o.Node.Status.Allocatable = corev1.ResourceList{}, corev1.ResourceList{}
	return o
}

func (o *Observation) offerAs(name corev1.ResourceName, capacity, allocatable int64) {
	o.Node.Status.Capacity[name] = *resource.NewQuantity(capacity, resource.DecimalSI)
	o.Node.Status.Allocatable[name] = *resource.NewQuantity(allocatable, resource.DecimalSI)
}

// listCut gives the plugin's annotation: the first cards are cut, and the rest whole.
func (o *Observation) listCut(cut int) {
	o.Published.Listed = nil
	for number := range len(o.NPUs) {
		card := deviceinfo.Device{Card: fmt.Sprint("Ascend310P-", number), Number: number, Part: deviceinfo.Whole}
		if number < cut {
			card.Part = deviceinfo.VNPU
		}
		o.Published.Listed = append(o.Published.Listed, deviceinfo.BaseCard{Device: card})
	}
}

func (o *Observation) pluginPod() *corev1.Pod { return o.Pods[2] }

func TestAPendingNodeIsCountedByItsOldPluginsFlags(t *testing.T) {
	for flag, capacity := range map[string]int64{"-volcanoType=true": 4, "-shareDevCount=2": 8} {
		o := serving("shared=8", "none", node.StepUpgradePending)
		o.Pool.ShareCount = 8
		o.pluginPod().Spec.Containers = []corev1.Container{{Args: []string{flag}}}
		o.offerAs(whole310P, capacity, capacity)
		v := o.expect(t, 0, node.ReasonReady, "4 of 4 devices are healthy")
		o.expect(t, 0, node.ReasonReady, "the layout is none and shared=8 is desired")
		if !v.Report.Sharing.Pending() {
			t.Errorf("the report is %+v", v.Report.Sharing)
		}
	}
}

func TestAPluginThatWaitsForItsLayoutIsNotBlamed(t *testing.T) {
	o := serving(twoCut, "none", node.StepWaiting)
	o.pluginPod().Status.Conditions = nil
	o.expect(t, 0, node.ReasonLayoutNotReady, "waits for the layout "+twoCut+": the sharing installer reports Waiting")

	o.Software.Sharing.State = node.StepUpgradePending
	o.expect(t, 0, node.ReasonDevicePluginNotReady, "is not ready")
	o.pluginPod().Annotations = map[string]string{node.AnnotationLayout: twoCut}
	o.expect(t, 0, node.ReasonLayoutNotReady, "the node has none until the change is approved")
}

func TestWhatAnEarlierLayoutLeftInTheNodesStatusIsNoCard(t *testing.T) {
	o := serving("static=2xvir04_3c", "static=2xvir04_3c", node.StepReady)
	o.listCut(4)
	o.offerAs(whole310P, 4, 0)
	o.offerAs("huawei.com/npu-core", 32, 0)
	o.offerAs(slice310P, 8, 8)
	o.expect(t, 0, node.ReasonReady, "4 of 4 devices are healthy: "+slice310P+" has capacity 8")
	o.Pool.Settings.Layout = "shared=2" // The next change is pending already.
	o.expect(t, 0, node.ReasonReady, "4 of 4 devices are healthy")
	o.offerAs(slice310P, 8, 6)
	o.expect(t, 0, node.ReasonDevicesUnhealthy, "3 of 4")
}

func TestAChipThatIsNotCutMakesTheNodeUnreadyAndOpensTheGate(t *testing.T) {
	o := serving(twoCut, twoCut, node.StepFailed)
	o.listCut(1)
	o.offerAs(whole310P, 3, 3)
	o.offerAs(slice310P, 2, 2)
	o.Settle = time.Second
	o.expect(t, 0, node.ReasonLayoutFailed, "Failed: chip 1: no memory")
	if v := o.expect(t, time.Second, node.ReasonLayoutFailed, ""); v.Ready() || !v.Settled || v.Report.Healthy != 4 {
		t.Errorf("the verdict is %+v", v)
	}

	// The plugin passes over a slice that it does not know, whatever npu-setup says.
	o.Software.Sharing.State = node.StepReady
	o.expect(t, time.Second, node.ReasonLayoutFailed, "gives 4 of "+slice310P)
	o.listCut(2)
	o.offerAs(whole310P, 2, 2)
	o.offerAs(slice310P, 4, 4)
	o.expect(t, time.Second, node.ReasonReady, "4 of 4")
}
