package devices

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// This file counts what vNPU's plugin and the DRA plugin offer. Neither writes MindCluster's ConfigMap.

// Listing is what one of them says of the cards.
type Listing struct {
	Offer
	// Cards names them, if the plugin does. Faulty are those of them that it withholds.
	Cards  []string
	Faulty []node.Fault
	// Doubt says what was published and is no evidence.
	Doubt string
}

// CountVNPUs reads the Node. split is how often the plugin is told to offer each card; one that
// has not restarted since may do otherwise, and says so in its annotation.
func CountVNPUs(n *corev1.Node, split int) Listing {
	capacity, allocatable := n.Status.Capacity[ascend.VNPUNumber], n.Status.Allocatable[ascend.VNPUNumber]
	if capacity.Sign() <= 0 {
		return Listing{}
	}
	var l Listing
	cards, err := ascend.ParseVNPUCards(n.Annotations[ascend.VNPUCardsAnnotation])
	if err != nil {
		l.Doubt = fmt.Sprintf("the annotation %s is no evidence, as it is %v", ascend.VNPUCardsAnnotation, err)
	}
	for _, card := range cards {
		split = card.Split
		l.Cards = append(l.Cards, ascend.CardName(card.Number))
		if !card.Healthy {
			l.Faulty = append(l.Faulty, node.Fault{Card: ascend.CardName(card.Number)})
		}
	}
	var vnpus tally
	vnpus.add(Resource{ascend.VNPUNumber, capacity.Value(), allocatable.Value()}, 1)
	l.Resources = vnpus.resources
	l.addParts(vnpus, int64(cmp.Or(split, ascend.VNPUDefaultSplit)), 0)
	return l
}

// CountSlices reads a node's ResourceSlices as the scheduler does: of each pool only the newest
// generation counts. Each device of the driver is a card.
func CountSlices(all []*kube.ResourceSlice, driver string) Listing {
	newest := map[string]int64{}
	all = slices.DeleteFunc(slices.Clone(all), func(s *kube.ResourceSlice) bool { return s.Spec.Driver != driver })
	for _, slice := range all {
		newest[slice.Spec.Pool.Name] = max(newest[slice.Spec.Pool.Name], slice.Spec.Pool.Generation)
	}
	var l Listing
	for _, slice := range all {
		if slice.Spec.Pool.Generation < newest[slice.Spec.Pool.Name] {
			continue
		}
		for _, device := range slice.Spec.Devices {
			l.Cards = append(l.Cards, device.Name)
			if i := slices.IndexFunc(device.Taints, func(t kube.DeviceTaint) bool { return t.Effect != "None" }); i >= 0 {
				l.Faulty = append(l.Faulty, node.Fault{Card: device.Name, Code: device.Taints[i].Key})
			}
		}
	}
	l.Present, l.Healthy = len(l.Cards), len(l.Cards)-len(l.Faulty)
	if l.Present > 0 {
		l.Resources = []Resource{{driver, int64(l.Present), int64(l.Healthy)}}
	}
	return l
}

// Withdraw leaves the cards present and nothing allocatable, as the kubelet does when a device plugin stops.
func (o *Offer) Withdraw() {
	o.Healthy = 0
	for i := range o.Resources {
		o.Resources[i].Allocatable = 0
	}
}
