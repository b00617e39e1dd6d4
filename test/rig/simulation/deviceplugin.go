package simulation

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/npu-render/npu-render/internal/host/pci"
)

// republish is how often the real device plugin rewrites its ConfigMap.
const republish = 5 * time.Minute

// playDevicePlugin offers the cards that are on the bus when it starts, until ctx
// ends. One that is faulty or leaves the bus stays in the capacity, and is not
// allocatable. As under a real kubelet, a stopped plugin leaves nothing allocatable.
func (w *worker) playDevicePlugin(ctx context.Context) (err error) {
	cards, err := pci.Scan(w.machine.Host.Root)
	if err != nil || len(cards) == 0 {
		return errors.Join(errors.New("the device plugin finds no card"), err)
	}
	resource, offered := cards[0].Chip.Resource(), -1
	offer := func(ctx context.Context, allocatable int) error {
		if allocatable == offered {
			return nil
		}
		offered = allocatable
		return w.patchStatus(ctx, w.machine, `{"capacity": {%q: "%d"}, "allocatable": {%[1]q: "%[3]d"}}`, resource, len(cards), allocatable)
	}
	defer func() { err = errors.Join(err, offer(context.WithoutCancel(ctx), 0)) }()

	for published := (time.Time{}); ctx.Err() == nil; pause(ctx, tick) {
		if time.Since(published) > republish {
			if published, err = time.Now(), w.publishFaults(ctx, resource); err != nil {
				return err
			}
		}
		present, err := pci.Scan(w.machine.Host.Root)
		if err != nil {
			return err
		}
		if err := offer(ctx, max(0, min(len(present), len(cards))-len(w.machine.Faults))); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) publishFaults(ctx context.Context, resource string) error {
	type fault struct {
		Type     string `json:"fault_type"`
		Card     string `json:"npu_name"`
		Code     string `json:"fault_code"`
		Handling string `json:"fault_handling"`
	}
	faults := []fault{}
	for _, number := range slices.Sorted(maps.Keys(w.machine.Faults)) {
		faults = append(faults, fault{"CardUnhealthy", path.Base(resource) + "-" + strconv.Itoa(number), w.machine.Faults[number], "SeparateNPU"})
	}
	list, err := json.Marshal(faults)
	if err != nil {
		return err
	}
	var report struct {
		DeviceInfo struct {
			DeviceList map[string]string
			UpdateTime int64
		}
	}
	report.DeviceInfo.DeviceList, report.DeviceInfo.UpdateTime = map[string]string{resource + "-Fault": string(list)}, time.Now().Unix()
	text, err := json.Marshal(report)
	if err != nil {
		return err
	}
	configMap := corev1apply.ConfigMap("mindx-dl-deviceinfo-"+w.machine.Name, metav1.NamespaceSystem).WithData(map[string]string{"DeviceInfoCfg": string(text)})
	_, err = w.cluster.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Apply(ctx, configMap, metav1.ApplyOptions{FieldManager: "device-plugin"})
	return err
}
