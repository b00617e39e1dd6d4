package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/npu-render/npu-render/internal/ascend"
)

// ClusterD merges the device plugins' ConfigMaps into the one that the scheduler reads. On a
// Machine it runs in place of ClusterD's container. It isolates no card, and ignores NodeD.
type ClusterD struct {
	Client kubernetes.Interface
	// Image is that of its container. Release 7.3.0 lists an idle card whose link is down as unhealthy.
	Image string
}

type clusterEntry struct {
	DeviceList map[string]string
	UpdateTime int64
	CmName     string
}

// Run publishes each change until ctx ends. It needs no right that ClusterD lacks.
func (c ClusterD) Run(ctx context.Context) error {
	published := ""
	for ; ctx.Err() == nil; pause(ctx, tick) {
		view, err := c.merge(ctx)
		if err == nil && view != published {
			err = c.publish(ctx, view)
		}
		if err != nil {
			return fmt.Errorf("publish ClusterD's view: %w", err)
		}
		published = view
	}
	return nil
}

func (c ClusterD) merge(ctx context.Context) (string, error) {
	reports, err := c.Client.CoreV1().ConfigMaps(ascend.DeviceInfo.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	entries := map[string]clusterEntry{}
	for _, report := range reports.Items {
		var published struct{ DeviceInfo clusterEntry }
		if json.Unmarshal([]byte(report.Data["DeviceInfoCfg"]), &published) != nil {
			continue
		}
		published.DeviceInfo.CmName = report.Name
		if strings.Contains(c.Image, ":v7.3.0") {
			withholdIdleCardsWithoutLink(published.DeviceInfo.DeviceList)
		}
		entries[report.Name] = published.DeviceInfo
	}
	text, err := json.Marshal(entries)
	return string(text), err
}

func withholdIdleCardsWithoutLink(lists map[string]string) {
	const resource = "huawei.com/Ascend910"
	names := func(key string) []string {
		return strings.FieldsFunc(lists[key], func(r rune) bool { return r == ',' })
	}
	for _, card := range names(resource + "-NetworkUnhealthy") {
		free := names(resource)
		if i := slices.Index(free, card); i >= 0 {
			lists[resource] = strings.Join(slices.Delete(free, i, i+1), ",")
			lists[resource+"-Unhealthy"] = strings.Join(append(names(resource+"-Unhealthy"), card), ",")
		}
	}
}

func (c ClusterD) publish(ctx context.Context, view string) error {
	const name = "cluster-info-device-0"
	metadata := metav1.ObjectMeta{Namespace: ascend.Namespace, Name: name, Labels: map[string]string{"mx-consumer-volcano": "true"}}
	return putConfigMap(ctx, c.Client, metadata, map[string]string{name: view})
}
