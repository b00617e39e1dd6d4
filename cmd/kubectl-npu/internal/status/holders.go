package status

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// Holder is a job, or a pod without one, that holds cards.
type Holder struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Pods      int    `json:"pods"`
	// Cards counts a card of which a pod holds a part as one.
	Cards int      `json:"cards"`
	Nodes []string `json:"nodes"`
	// Parts adds up what it holds of shared cards.
	Parts map[Unit]int `json:"parts,omitempty"`
}

type owner struct{ namespace, kind, name string }

// usage is what one pod holds.
type usage struct {
	pod   string
	owner owner
	// units is what it requests, in cards, shares, vNPUs or cores.
	units int
	// resource is the one that it requests. A pod that works has only one.
	resource string
	// numbers are those of the cards that its annotations name.
	numbers []int
}

// readUsage goes through the pods that are not the stack's, and keeps little of each.
func (o *observed) readUsage(ctx context.Context, client *kube.Client) error {
	if err := o.readResourceClaims(ctx, client); err != nil {
		return err
	}
	options := metav1.ListOptions{LabelSelector: "!" + node.LabelComponent, FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	err := kube.Each(ctx, client.CoreV1().Pods("").List, options, o.addUsage)
	if err == nil {
		// A job may carry our label too. The field selector spares the list of the stack's own pods.
		options.LabelSelector = node.LabelComponent
		for _, namespace := range o.Namespaces() {
			options.FieldSelector += ",metadata.namespace!=" + namespace
		}
		err = kube.Each(ctx, client.CoreV1().Pods("").List, options, o.addUsage)
	}
	if apierrors.IsForbidden(err) {
		o.podsForbidden = true
		return nil
	}
	return err
}

func (o *observed) addUsage(pod *corev1.Pod) {
	limits := resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
	u := usage{pod: pod.Namespace + "/" + pod.Name, owner: owner{pod.Namespace, "Pod", pod.Name}, units: stack.CountNPUs(limits)}
	o.addOtherPlugins(&u, pod)
	if u.units <= 0 || stack.Finished(pod) {
		return
	}
	if controller := stack.ControllerOf(pod); controller.Name != "" {
		u.owner.kind, u.owner.name = controller.Kind, controller.Name
	}
	if pod.Spec.NodeName == "" {
		o.addUnplaced(pod, u.owner)
		return
	}
	// Volcano's choice is under the resource's name, until the device plugin adds what the pod really got.
	names := pod.Annotations[ascend.AllocatedAnnotation]
	for _, resource := range slices.Sorted(maps.Keys(limits)) {
		if amount := limits[resource]; ascend.IsNPUResource(string(resource)) && !amount.IsZero() {
			u.resource, names = string(resource), cmp.Or(names, pod.Annotations[string(resource)])
		}
	}
	// The pod's owner can write these, so they name no more cards than it requests.
	for name := range strings.SplitSeq(names, ",") {
		device, ok := deviceinfo.ParseDevice(name)
		if ok && len(u.numbers) < u.units && !slices.Contains(u.numbers, device.Number) {
			u.numbers = append(u.numbers, device.Number)
		}
	}
	o.usages[pod.Spec.NodeName] = append(o.usages[pod.Spec.NodeName], u)
}

// holding is how many cards of a node one pod holds.
type holding struct {
	usage
	cards int
	// unit is that of the usage's units.
	unit Unit
}

// occupy marks the cards that pods hold, among those that match. capacity is that of these cards, in the units of the usages.
func (l cardList) occupy(usages []usage, capacity int, among func(Card) bool) (holdings []holding) {
	offered := l.count(func(c Card) bool { return c.State != Missing && among(c) })
	cardsFor := func(units int) int {
		if capacity <= offered {
			return min(units, offered)
		}
		return (min(units, capacity)*offered + capacity - 1) / capacity
	}
	unplaced := 0
	for _, u := range usages {
		cards := l.place(u)
		if cards == 0 {
			cards, unplaced = cardsFor(u.units), unplaced+u.units
		}
		holdings = append(holdings, holding{usage: u, cards: cards})
	}
	l.holdAny(cardsFor(unplaced), among)
	for i := range l {
		if l[i].held && l[i].State == Free {
			l[i].State = InUse
		}
	}
	return holdings
}

// place marks the cards that a pod names, and counts them.
func (l cardList) place(u usage) (cards int) {
	for i := range l {
		if l[i].Name != "" && slices.Contains(u.numbers, l[i].number) {
			l[i].held, l[i].Pods = true, append(l[i].Pods, u.pod)
			l[i].parts += u.units / len(u.numbers)
			cards++
		}
	}
	return cards
}

// holdAny marks cards for the pods that name none: first the working ones that the plugin does not list as free.
func (l cardList) holdAny(n int, among func(Card) bool) {
	for _, likely := range []func(Card) bool{
		func(c Card) bool { return c.usable() && !c.listedFree },
		Card.usable,
		func(c Card) bool { return c.State != Missing },
	} {
		for i := range l {
			if n > 0 && !l[i].held && among(l[i]) && likely(l[i]) {
				l[i].held = true
				n--
			}
		}
	}
}

// holdersOf adds up each job's pods, and puts the jobs with the most cards first.
func holdersOf(nodes []Node) []Holder {
	var holders []Holder
	index := map[owner]int{}
	for _, n := range nodes {
		for _, held := range n.holdings {
			i, seen := index[held.owner]
			if !seen {
				i, index[held.owner] = len(holders), len(holders)
				holders = append(holders, Holder{Namespace: held.owner.namespace, Kind: held.owner.kind, Name: held.owner.name})
			}
			h := &holders[i]
			h.Pods, h.Cards = h.Pods+1, h.Cards+held.cards
			if held.unit != UnitCards {
				if h.Parts == nil {
					h.Parts = map[Unit]int{}
				}
				h.Parts[held.unit] += held.units
			}
			if len(h.Nodes) == 0 || h.Nodes[len(h.Nodes)-1] != n.Name {
				h.Nodes = append(h.Nodes, n.Name)
			}
		}
	}
	slices.SortStableFunc(holders, func(a, b Holder) int {
		return cmp.Or(b.Cards-a.Cards, cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return holders
}
