package simulation

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// republish is how often the real device plugin rewrites its ConfigMap.
const republish = 5 * time.Minute

// DevicePlugin writes what the device plugin of one node would. On a Machine it
// runs in place of the plugin's container; a test may also call it by hand.
type DevicePlugin struct {
	Client   kubernetes.Interface
	Node     string
	Resource string
	// Cards is how many it has found, and Shares how many times it offers each, if more than once.
	Cards, Shares int
	// Slices holds the templates of each cut card's slices. Cores, if set, is how many it offers of each card, in place of the card.
	Slices map[int][]string
	Cores  int
}

// IsDevicePlugin reports whether a pod is our device plugin, or one that was installed in another way.
func IsDevicePlugin(pod *corev1.Pod) bool {
	plugin, _ := catalog.Find(catalog.DevicePlugin)
	hasItsImage := func(c corev1.Container) bool { return strings.Contains(c.Image, plugin.Earlier.Image) }
	looksLikeIt := ComponentOf(pod) == plugin.Name || slices.ContainsFunc(pod.Spec.Containers, hasItsImage)
	// A pod of kubectl npu test, or an example, has its image too, but runs only once.
	return looksLikeIt && pod.Spec.RestartPolicy != corev1.RestartPolicyNever
}

// Offer sets the Node's counts, as the kubelet does on the plugin's word.
func (p DevicePlugin) Offer(ctx context.Context, capacity, allocatable int) error {
	return patchStatus(ctx, p.Client, p.Node, `{"capacity": {%q: "%d"}, "allocatable": {%[1]q: "%[3]d"}}`, p.Resource, capacity, allocatable)
}

// Publish writes the plugin's ConfigMap.
func (p DevicePlugin) Publish(ctx context.Context, health Health, at time.Time) error {
	return putConfigMap(ctx, p.Client, metav1.ObjectMeta{
		Namespace: ascend.DeviceInfo.Namespace, Name: ascend.DeviceInfo.Prefix + p.Node, Labels: map[string]string{"mx-consumer-cim": "true"},
	}, p.configMapData(health, at))
}

// Annotate lists the cards and their addresses on the Node.
func (p DevicePlugin) Annotate(ctx context.Context, health Health) error {
	return patchMetadata(ctx, p.Client, p.Node, "annotations", "baseDeviceInfos", p.baseDeviceInfos(health))
}

// withDropped adds the fault that the real plugin reports for each card that no longer answers.
func (h Health) withDropped(present, found int) Health {
	faults := map[int]string{}
	maps.Copy(faults, h.Faults)
	for card := present; card < found; card++ {
		faults[card] = codeDropped
	}
	h.Faults = faults
	return h
}

// runDevicePlugin offers the cards that it finds when it starts, until ctx ends.
// One that is faulty or leaves the bus stays in the capacity, and is not
// allocatable. As under a real kubelet, a stopped plugin leaves nothing allocatable.
func (w *worker) runDevicePlugin(ctx context.Context) (err error) {
	cards, err := pci.Scan(w.machine.Host.Root)
	if err != nil || len(cards) == 0 {
		return errors.Join(errors.New("the device plugin finds no card"), err)
	}
	plugin := DevicePlugin{
		Client: w.cluster.Client, Node: w.machine.Name, Resource: cards[0].Chip.Resource(),
		Cards: len(cards) - int(w.machine.Undetected.Load()),
	}
	if w.machine.Slices != nil {
		plugin.Slices = w.machine.Slices()
	}
	if err := plugin.configure(w.Pod(), cards[0].Chip); err != nil {
		return err
	}
	if plugin.Cores > 0 {
		if err := plugin.labelServerType(ctx, cards[0].Chip); err != nil {
			return err
		}
	}
	w.machine.Host.File("/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint", plugin.checkpoint())
	defer func() {
		allLost := Health{}.withDropped(0, plugin.Cards)
		err = errors.Join(err, plugin.OfferAll(context.WithoutCancel(ctx), allLost.unhealthy()...))
	}()

	var published Health
	var publishedAt time.Time
	for ; ctx.Err() == nil; pause(ctx, tick) {
		present, err := pci.Scan(w.machine.Host.Root)
		if err != nil {
			return err
		}
		health := w.machine.health.Load().withDropped(len(present), plugin.Cards)
		if !reflect.DeepEqual(health, published) || time.Since(publishedAt) > republish {
			published, publishedAt = health, time.Now()
			err := errors.Join(plugin.Annotate(ctx, health), plugin.Publish(ctx, health, publishedAt), plugin.OfferAll(ctx, health.unhealthy()...))
			if err != nil {
				return err
			}
		}
		w.setFate(PodReady)
	}
	return nil
}
