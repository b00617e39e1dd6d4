// Package host reads what the agent needs from the node's file system.
package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// rescanAfter bounds how long it takes to notice a device that replaced another at the same address.
const rescanAfter = time.Minute

// Host is a node's file system under a root directory.
type Host struct {
	root string

	addresses []string
	scanned   time.Time
	npus      pci.NPUs
}

// Open checks that root looks like a host, as a wrong one would pass for a node
// without NPUs.
func Open(root string) (*Host, error) {
	if _, err := os.Stat(filepath.Join(root, "sys")); err != nil {
		return nil, fmt.Errorf("%s is not a host's root directory: %w", root, err)
	}
	return &Host{root: root}, nil
}

// Root is the directory that Open was given.
func (h *Host) Root() string { return h.root }

// NPUs returns the NPUs on the bus; with an error, those last seen. A server has
// hundreds of PCI functions, so their ids are read only when the list changes.
func (h *Host) NPUs(now time.Time) (pci.NPUs, error) {
	var addresses []string
	bus, err := os.Open(filepath.Join(h.root, pci.BusDir))
	if err == nil {
		addresses, err = bus.Readdirnames(0)
		_ = bus.Close()
	}
	sameDevices := err == nil && slices.Equal(addresses, h.addresses)
	if sameDevices && now.Sub(h.scanned) < rescanAfter {
		return h.npus, nil
	}
	npus, err := pci.Scan(h.root)
	if err == nil {
		h.addresses, h.scanned, h.npus = addresses, now, npus
	}
	return h.npus, err
}

// Software is the state of what runs on the host.
type Software struct {
	BootID string
	// DriverVersion is "" if no driver is installed, and may be if DriverUnreadable.
	DriverVersion    string
	DriverUnreadable bool
	// Driver, Runtime and Sharing are npu-setup's last results, or nil.
	Driver, Runtime, Sharing *node.Step
	// Layout is what the sharing step has put in place.
	Layout sharing.Layout
	// CanReboot and RebootFrom repeat the record of the driver's step.
	CanReboot  bool
	RebootFrom string
}

// Software returns what could be read, and an error for the rest.
func (h *Host) Software(driverDir string) (Software, error) {
	bootID, bootErr := os.ReadFile(filepath.Join(h.root, "proc/sys/kernel/random/boot_id"))
	if errors.Is(bootErr, fs.ErrNotExist) {
		bootErr = nil
	}
	driver, driverErr := driverinfo.Read(h.root, driverDir)
	record, recordErr := hostrecord.Read(h.root)
	if driverErr != nil && driver.Version == "" {
		// The driver's files may be closed to ordinary users. npu-setup reads them as root.
		driver.Version = record.Steps[node.Driver].Installed
	}
	step := func(component node.Component) *node.Step {
		recorded, known := record.Steps[component]
		if !known {
			return nil
		}
		recorded.Message = shorten(recorded.Message)
		return &recorded.Step
	}
	layout, layoutErr := sharing.Parse(record.Steps[catalog.Sharing].Installed)
	return Software{
		BootID:           strings.TrimSpace(string(bootID)),
		DriverVersion:    shorten(driver.Version),
		DriverUnreadable: driverErr != nil,
		Driver:           step(node.Driver),
		Runtime:          step(node.OCIRuntime),
		Sharing:          step(catalog.Sharing),
		Layout:           layout,
		CanReboot:        record.Steps[node.Driver].CanReboot,
		RebootFrom:       shorten(record.Steps[node.Driver].RebootFrom),
	}, errors.Join(bootErr, driverErr, recordErr, layoutErr)
}

// shorten makes a host's text fit for a Node, which the whole cluster watches.
// Invalid UTF-8 would come back changed from the API server, and be written again.
func shorten(text string) string {
	const limit = 700
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.ToValidUTF8(text, "")
}
