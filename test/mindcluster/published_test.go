//go:build vendorsuite

package mindcluster

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// This file reads what the vendor's programs publish, to know when a fault has reached the
// scheduler. It does not use the product's readers, which are under test.

// levels gives the fault level of each card that has one.
type levels map[int]string

// deviceLists is the part of a node's entry that the device plugin and ClusterD have in common.
type deviceLists struct{ DeviceList map[string]string }

func (d deviceLists) levels(chip ascend.Chip) (levels, error) {
	var records []struct {
		Card  string `json:"npu_name"`
		Level string `json:"fault_level"`
	}
	if err := json.Unmarshal([]byte(d.DeviceList[chip.Resource()+"-Fault"]), &records); err != nil {
		return nil, fmt.Errorf("read the list of faults: %w", err)
	}
	found := levels{}
	for _, record := range records {
		for _, card := range cardNumbers(record.Card) {
			found[card] = record.Level
		}
	}
	return found, nil
}

func (s *suite) configMapValue(ctx context.Context, namespace, name, key string) ([]byte, error) {
	configMap, err := s.Client.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return []byte(configMap.Data[key]), nil
}

func (s *suite) pluginsLists(ctx context.Context, server string) (deviceLists, error) {
	var published struct{ DeviceInfo deviceLists }
	text, err := s.configMapValue(ctx, ascend.DeviceInfo.Namespace, ascend.DeviceInfo.Prefix+server, "DeviceInfoCfg")
	if err == nil {
		err = json.Unmarshal(text, &published)
	}
	return published.DeviceInfo, err
}

func (s *suite) clusterDsLists(ctx context.Context, server string) (deviceLists, error) {
	const name = "cluster-info-device-0"
	var published map[string]deviceLists
	text, err := s.configMapValue(ctx, ascend.Namespace, name, name)
	if err == nil {
		err = json.Unmarshal(text, &published)
	}
	return published[ascend.DeviceInfo.Prefix+server], err
}

// awaitLevels waits until the scheduler's source lists exactly these faults: ClusterD if there is one, else the device plugin.
func (s *suite) awaitLevels(t *testing.T, server string, want levels) {
	t.Helper()
	read := s.pluginsLists
	if s.clusterD {
		read = s.clusterDsLists
	}
	testtool.Eventually(t, func() error {
		lists, err := read(t.Context(), server)
		if err != nil {
			return err
		}
		got, err := lists.levels(s.Servers[server].Chip)
		if err == nil && !maps.Equal(got, want) {
			err = fmt.Errorf("the faults of %s are published as %v, want %v", server, got, want)
		}
		return err
	})
}
