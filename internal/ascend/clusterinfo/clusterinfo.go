// Package clusterinfo reads what ClusterD and NodeD publish for the scheduler.
//
// As in package deviceinfo, what is returned is bounded and holds only letters, digits
// and punctuation, and data that cannot be read is no evidence.
package clusterinfo

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// ClusterD's ConfigMaps in ascend.Namespace. Each has one key, which is its own name. That holds
// an object keyed by the names of the nodes' own ConfigMaps, or nothing at all.
const (
	// DevicesPrefix and SwitchesPrefix are followed by a number, as a large cluster needs several.
	DevicesPrefix  = "cluster-info-device-"
	SwitchesPrefix = "cluster-info-switch-"
	Servers        = "cluster-info-node-cm"
)

// Isolation is in ascend.ClusterSystemNamespace. It has a key for each node on which ClusterD holds
// cards back after repeated faults. It exists from 26.0.0 on.
const Isolation = "clusterd-manual-info-cm"

// switchEntryPrefix starts the keys in a ConfigMap of SwitchesPrefix.
const switchEntryPrefix = "mindx-dl-switchinfo-"

// View is what ClusterD tells the scheduler. Its maps are keyed by node.
type View struct {
	// Devices holds the device plugins' lists, with ClusterD's own verdicts worked in.
	Devices           map[string]deviceinfo.Info
	Servers, Switches map[string]Verdict
	// Isolated gives the code of the repeated fault for the name of each isolated card.
	Isolated map[string]map[string]string

	// unreadable holds the nodes whose entry is no evidence.
	unreadable map[string]bool
	// incomplete is true if a whole ConfigMap of devices is no evidence.
	incomplete bool
}

// NewView returns the view of a ClusterD that has published nothing.
func NewView() *View {
	return &View{
		Devices: map[string]deviceinfo.Info{}, Servers: map[string]Verdict{}, Switches: map[string]Verdict{},
		Isolated: map[string]map[string]string{}, unreadable: map[string]bool{},
	}
}

// Omits reports whether it is certain that the view has no entry for a node's cards.
// The scheduler then uses none of them.
func (v *View) Omits(node string) bool {
	_, listed := v.Devices[node]
	return !listed && !v.unreadable[node] && !v.incomplete
}

// Add takes in a ConfigMap, and passes over one that is not ClusterD's. An error means that
// the ConfigMap, or some node's entry, is no evidence. The other entries count.
func (v *View) Add(namespace, name string, data map[string]string) error {
	switch {
	case namespace == ascend.ClusterSystemNamespace && name == Isolation:
		return v.addIsolated(data)
	case namespace != ascend.Namespace:
		return nil
	case strings.HasPrefix(name, DevicesPrefix):
		return v.addDevices(data[name])
	case strings.HasPrefix(name, SwitchesPrefix):
		return addVerdicts(v.Switches, switchEntryPrefix, data[name])
	case name == Servers:
		return addVerdicts(v.Servers, ascend.NodeInfo.Prefix, data[name])
	}
	return nil
}

var errNotClusterDs = fmt.Errorf("%w: it is not ClusterD's JSON", deviceinfo.ErrMalformed)

// entries decodes a ConfigMap's one key, which the API server limits to 1 MiB.
func entries[T any](text string) (map[string]T, error) {
	var all map[string]T
	if text != "" && json.Unmarshal([]byte(text), &all) != nil {
		return nil, errNotClusterDs
	}
	return all, nil
}

func (v *View) addDevices(text string) error {
	all, err := entries[deviceinfo.Lists](text)
	if err != nil {
		v.incomplete = true
		return err
	}
	firstBad := ""
	for key, lists := range all {
		node := strings.TrimPrefix(key, ascend.DeviceInfo.Prefix)
		info, problem := lists.Parse()
		if problem == nil {
			v.Devices[node] = info
			continue
		}
		v.unreadable[node] = true
		if err == nil || key < firstBad {
			firstBad, err = key, fmt.Errorf("a node's entry is %w", problem)
		}
	}
	return err
}

func addVerdicts(into map[string]Verdict, prefix, text string) error {
	all, err := entries[publishedVerdict](text)
	for key, published := range all {
		into[strings.TrimPrefix(key, prefix)] = published.verdict()
	}
	return err
}

func (v *View) addIsolated(data map[string]string) (err error) {
	for node, text := range data {
		var entry struct {
			// Total is what counts: a card is released by removing it from there.
			Total  []string
			Detail map[string][]struct{ FaultCode string }
		}
		if json.Unmarshal([]byte(text), &entry) != nil {
			err = errNotClusterDs
			continue
		}
		v.Isolated[node] = map[string]string{}
		for _, name := range entry.Total {
			device, ok := deviceinfo.ParseDevice(name)
			if !ok {
				err = errNotClusterDs
				continue
			}
			code := ""
			if faults := entry.Detail[name]; len(faults) > 0 {
				code = word.FindString(faults[0].FaultCode)
			}
			v.Isolated[node][device.Card] = code
		}
	}
	return err
}
