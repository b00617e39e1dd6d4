package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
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
}

// Health is the device plugin's report on the cards, which it names by number.
type Health struct {
	// Faults gives the code of each card that no job may use.
	Faults map[int]string
	// NetworkFaults lists the cards whose link is down.
	NetworkFaults []int
}

// IsDevicePlugin reports whether a pod is our device plugin, or one that was installed in another way.
func IsDevicePlugin(pod *corev1.Pod) bool {
	plugin, _ := catalog.Find(catalog.DevicePlugin)
	hasItsImage := func(c corev1.Container) bool { return strings.Contains(c.Image, plugin.Earlier.Image) }
	return ComponentOf(pod) == plugin.Name || slices.ContainsFunc(pod.Spec.Containers, hasItsImage)
}

// Offer sets the Node's counts, as the kubelet does on the plugin's word.
func (p DevicePlugin) Offer(ctx context.Context, capacity, allocatable int) error {
	return patchStatus(ctx, p.Client, p.Node, `{"capacity": {%q: "%d"}, "allocatable": {%[1]q: "%[3]d"}}`, p.Resource, capacity, allocatable)
}

// Publish writes the plugin's ConfigMap.
func (p DevicePlugin) Publish(ctx context.Context, health Health, at time.Time) error {
	type fault struct {
		Type     string `json:"fault_type"`
		Card     string `json:"npu_name"`
		Code     string `json:"fault_code"`
		Handling string `json:"fault_handling"`
	}
	faulty, faults := slices.Sorted(maps.Keys(health.Faults)), []fault{}
	for _, number := range faulty {
		faults = append(faults, fault{"CardUnhealthy", p.cardNames(number), health.Faults[number], "SeparateNPU"})
	}
	list, err := json.Marshal(faults)
	if err != nil {
		return err
	}
	type deviceInfo struct {
		DeviceList map[string]string
		UpdateTime int64
	}
	text, err := json.Marshal(struct{ DeviceInfo deviceInfo }{deviceInfo{
		DeviceList: map[string]string{
			p.Resource + "-Fault":            string(list),
			p.Resource + "-Unhealthy":        p.cardNames(faulty...),
			p.Resource + "-NetworkUnhealthy": p.cardNames(health.NetworkFaults...),
		},
		UpdateTime: at.Unix(),
	}})
	if err != nil {
		return err
	}
	namespace := ascend.DeviceInfo.Namespace
	configMap := corev1apply.ConfigMap(ascend.DeviceInfo.Prefix+p.Node, namespace).WithData(map[string]string{"DeviceInfoCfg": string(text)})
	_, err = p.Client.CoreV1().ConfigMaps(namespace).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "device-plugin"})
	return err
}

func (p DevicePlugin) cardNames(numbers ...int) string {
	var names []string
	for _, number := range numbers {
		names = append(names, fmt.Sprintf("%s-%d", path.Base(p.Resource), number))
	}
	return strings.Join(names, ",")
}

// runDevicePlugin offers the cards that it finds when it starts, until ctx ends.
// One that is faulty or leaves the bus stays in the capacity, and is not
// allocatable. As under a real kubelet, a stopped plugin leaves nothing allocatable.
func (w *worker) runDevicePlugin(ctx context.Context) (err error) {
	cards, err := pci.Scan(w.machine.Host.Root)
	if err != nil || len(cards) == 0 {
		return errors.Join(errors.New("the device plugin finds no card"), err)
	}
	plugin := DevicePlugin{w.cluster.Client, w.machine.Name, cards[0].Chip.Resource()}
	capacity, offered := len(cards)-int(w.machine.Undetected.Load()), -1
	defer func() { err = errors.Join(err, plugin.Offer(context.WithoutCancel(ctx), capacity, 0)) }()

	var published *Health
	var publishedAt time.Time
	for ; ctx.Err() == nil; pause(ctx, tick) {
		health := w.machine.health.Load()
		if health != published || time.Since(publishedAt) > republish {
			published, publishedAt = health, time.Now()
			if err := plugin.Publish(ctx, *health, publishedAt); err != nil {
				return err
			}
		}
		present, err := pci.Scan(w.machine.Host.Root)
		if err != nil {
			return err
		}
		if healthy := max(0, min(len(present), capacity)-len(health.Faults)); healthy != offered {
			if err := plugin.Offer(ctx, capacity, healthy); err != nil {
				return err
			}
			offered = healthy
		}
		w.setFate(PodReady)
	}
	return nil
}
