package cardlayout

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// noteWholeCards records the layout none for a node that came to offer its cards without this step.
// The signs of that go with a reboot, and the node must not then pass for a new one.
func (p pass) noteWholeCards() error {
	if !p.isNew() {
		return nil
	}
	holders, err := p.Holders()
	if err != nil {
		return err
	}
	if len(holders.Jobs()) > 0 || p.pluginRuns() || p.kubeletKnowsCards() {
		p.Entry.Installed = string(sharing.None)
	}
	return nil
}

func (p pass) pluginRuns() bool {
	plugin, _ := catalog.Find(catalog.DevicePlugin)
	return len(p.ProcessesNamed(0, plugin.Processes...)) > 0
}

// checkpoint is the file in which the kubelet keeps the devices of each plugin, also while that plugin restarts.
type checkpoint struct {
	Data struct {
		RegisteredDevices map[string][]string
		PodDeviceEntries  []struct{ ResourceName string }
	}
}

// kubeletKnowsCards is also true if the kubelet's file cannot be read, which then costs only an approval.
func (p pass) kubeletKnowsCards() bool {
	data, err := p.ReadFile(path.Join(p.DevicePluginDir, "kubelet_internal_checkpoint"))
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	var known checkpoint
	if err != nil || json.Unmarshal(data, &known) != nil {
		return true
	}
	for resource := range known.Data.RegisteredDevices {
		if ascend.IsNPUResource(resource) {
			return true
		}
	}
	for _, entry := range known.Data.PodDeviceEntries {
		if ascend.IsNPUResource(entry.ResourceName) {
			return true
		}
	}
	return false
}
