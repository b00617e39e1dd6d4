package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/npu-render/npu-render/internal/ascend"
)

// This file plays openFuyao's two plugins, from their guides. A test calls them by hand.

// VNPUPlugin writes what vNPU's device plugin of one node would.
type VNPUPlugin struct {
	Client kubernetes.Interface
	Node   string
	// Cards is how many it has found, and Split how often it offers each.
	Cards, Split int
}

// Offer lists the cards on the Node, and sets its counts as the kubelet does.
func (p VNPUPlugin) Offer(ctx context.Context, faulty ...int) error {
	var list strings.Builder
	for card := range p.Cards {
		fmt.Fprintf(&list, "%d,die-%[1]d,%d,32768,NPU-910B4,%t,0,soft,20:", card, p.Split, !slices.Contains(faulty, card))
	}
	if err := patchMetadata(ctx, p.Client, p.Node, "annotations", "huawei.com/node-vnpu-register", list.String()); err != nil {
		return err
	}
	counts := DevicePlugin{Client: p.Client, Node: p.Node, Resource: "huawei.com/vnpu-number"}
	return counts.Offer(ctx, p.Cards*p.Split, (p.Cards-len(faulty))*p.Split)
}

// DRAPlugin writes what the DRA plugin of one node would.
type DRAPlugin struct {
	Client kubernetes.Interface
	Node   string
	// Mode and Policy are those of all its cards. A card in any mode but full needs the gate DRAConsumableCapacity.
	Mode, Policy string
}

// Publish writes the node's ResourceSlice, with that many cards.
func (p DRAPlugin) Publish(ctx context.Context, cards int) error {
	slice := &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: p.Node + "-" + ascend.DRADriver},
		Spec: resourcev1.ResourceSliceSpec{
			Driver: ascend.DRADriver, NodeName: &p.Node, Pool: resourcev1.ResourcePool{Name: p.Node, ResourceSliceCount: 1},
		},
	}
	for card := range cards {
		slice.Spec.Devices = append(slice.Spec.Devices, p.device(card))
	}
	all := p.Client.ResourceV1().ResourceSlices()
	old, err := all.Get(ctx, slice.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = all.Create(ctx, slice, metav1.CreateOptions{})
	case err == nil:
		slice.ResourceVersion, slice.Spec.Pool.Generation = old.ResourceVersion, old.Spec.Pool.Generation+1
		_, err = all.Update(ctx, slice, metav1.UpdateOptions{})
	}
	return err
}

func (p DRAPlugin) device(card int) resourcev1.Device {
	device := resourcev1.Device{
		Name: fmt.Sprint("npu-", card),
		Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
			"physicalID": {IntValue: new(int64(card))}, "vnpuMode": {StringValue: &p.Mode},
		},
	}
	if p.Policy != "" {
		device.Attributes["schedulingPolicy"] = resourcev1.DeviceAttribute{StringValue: &p.Policy}
	}
	amount := func(text string) resourcev1.DeviceCapacity {
		return resourcev1.DeviceCapacity{Value: resource.MustParse(text)}
	}
	device.Capacity = map[string]map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{
		ascend.ModeSoft: {"coreCapacity": amount("100"), "memCapacity": amount("32Gi")},
		ascend.ModeHard: {"aiCore": amount("20"), "aiCPU": amount("6")},
	}[p.Mode]
	if device.Capacity != nil {
		device.AllowMultipleAllocations = new(true)
	}
	return device
}
