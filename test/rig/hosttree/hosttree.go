// Package hosttree makes directories that stand in for a node's root file
// system, to be passed as --host-root. The layout follows Linux's sysfs and
// procfs; the NPUs in it are only their ids.
package hosttree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
)

// TB is the part of testing.TB that a Host needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Host is one tree. Its methods return it, so that calls chain, and report any
// failure through TB.
type Host struct {
	Root string

	t                  TB
	devices, processes int
	cards              []string
}

// Function is the identity of one PCI function.
type Function struct {
	Vendor, Device, SubsystemVendor, SubsystemDevice uint16
	Class                                            uint32
}

// FirstBootID is the boot id of a new Host.
const FirstBootID = "00000000-0000-4000-8000-000000000001"

var typical = map[node.Chip]Function{
	node.Chip310:  {0x19e5, 0xd100, 0x0200, 0x0100, 0x120000},
	node.Chip310B: {0x19e5, 0xd105, 0x0200, 0x0100, 0x120000},
	node.Chip310P: {0x19e5, 0xd500, 0x0200, 0x0100, 0x120000},
	node.Chip910:  {0x19e5, 0xd801, 0x0200, 0x0100, 0x120000},
	node.Chip910B: {0x19e5, 0xd802, 0x19e5, 0x3000, 0x120000},
	node.ChipA3:   {0x19e5, 0xd803, 0x19e5, 0x3000, 0x120000},
	node.ChipA5:   {0x19e5, 0xd806, 0x19e5, 0x0000, 0x120000},
}

// New makes a booted host without NPUs. Like a Kunpeng server it has other Huawei
// devices: a root port, a network card, the BMC and a compression engine.
func New(t testing.TB) *Host {
	t.Helper()
	return At(t, t.TempDir())
}

// At is New in a given directory.
func At(t TB, root string) *Host {
	t.Helper()
	h := &Host{Root: root, t: t}
	return h.BootID(FirstBootID).Process("/sbin/init").PCI(
		Function{Vendor: 0x19e5, Device: 0xa120, Class: 0x060400},
		Function{Vendor: 0x19e5, Device: 0x1822, Class: 0x020000},
		Function{Vendor: 0x19e5, Device: 0x1711, Class: 0x030000},
		Function{Vendor: 0x19e5, Device: 0xa250, Class: 0x120000},
	)
}

// Path returns where a host path lies in the tree.
func (h *Host) Path(hostPath string) string { return filepath.Join(h.Root, hostPath) }

// File writes a file, and its directories, atomically.
func (h *Host) File(hostPath, content string) *Host {
	h.t.Helper()
	path := h.Path(hostPath)
	h.must(os.MkdirAll(filepath.Dir(path), 0o755))
	h.must(os.WriteFile(path+"~", []byte(content), 0o644))
	h.must(os.Rename(path+"~", path))
	return h
}

// Symlink makes hostPath a link to target, which is kept as written.
func (h *Host) Symlink(hostPath, target string) *Host {
	h.t.Helper()
	h.must(os.MkdirAll(filepath.Dir(h.Path(hostPath)), 0o755))
	h.must(os.Symlink(target, h.Path(hostPath)))
	return h
}

// PCI puts functions on the bus.
func (h *Host) PCI(functions ...Function) *Host {
	h.t.Helper()
	for _, function := range functions {
		h.plug(function)
	}
	return h
}

func (h *Host) plug(f Function) (link string) {
	h.t.Helper()
	h.devices++
	address := fmt.Sprintf("0000:%02x:00.0", h.devices)
	dir := "devices/pci0000:00/" + address
	h.File("sys/"+dir+"/class", fmt.Sprintf("0x%06x\n", f.Class))
	for name, id := range map[string]uint16{
		"vendor": f.Vendor, "device": f.Device, "subsystem_vendor": f.SubsystemVendor, "subsystem_device": f.SubsystemDevice,
	} {
		h.File("sys/"+dir+"/"+name, fmt.Sprintf("0x%04x\n", id))
	}
	link = "sys/bus/pci/devices/" + address
	h.Symlink(link, "../../../"+dir)
	return link
}

// Cards puts cards of a family on the bus: two functions each for A3, else one.
func (h *Host) Cards(chip node.Chip, count int) *Host {
	h.t.Helper()
	function, known := typical[chip]
	if !known {
		h.t.Fatalf("no PCI ids for chip %q", chip)
	}
	if chip == node.ChipA3 {
		count *= 2
	}
	for range count {
		h.cards = append(h.cards, h.plug(function))
	}
	return h
}

// Unplug takes the last count functions that Cards added off the bus.
func (h *Host) Unplug(count int) *Host {
	h.t.Helper()
	kept := len(h.cards) - count
	for _, link := range h.cards[kept:] {
		h.must(os.Remove(h.Path(link)))
	}
	h.cards = h.cards[:kept]
	return h
}

// Devices gives each chip on the bus its device, as a plain file.
func (h *Host) Devices() *Host {
	h.t.Helper()
	npus, err := pci.Scan(h.Root)
	h.must(err)
	for number := range npus.Processors() {
		h.File(fmt.Sprint(ascend.CardDevicePrefix, number), "")
	}
	return h
}

// BootID sets the kernel's boot id; a new one is a reboot.
func (h *Host) BootID(id string) *Host {
	h.t.Helper()
	return h.File("proc/sys/kernel/random/boot_id", id+"\n")
}

// Process adds a process that root runs and that init started. Process ids count
// up from 1, which is init.
func (h *Host) Process(argv ...string) *Host {
	h.t.Helper()
	h.processes++
	dir := fmt.Sprintf("proc/%d/", h.processes)
	name := filepath.Base(argv[0])
	name = name[:min(len(name), 15)]
	return h.File(dir+"cmdline", strings.Join(argv, "\x00")+"\x00").
		File(dir+"status", fmt.Sprintf("Name:\t%s\nPPid:\t%d\nUid:\t0\t0\t0\t0\nNSpid:\t%d\n", name, min(h.processes-1, 1), h.processes)).
		File(dir+"comm", name+"\n")
}

// Kubelet adds a running kubelet with these arguments.
func (h *Host) Kubelet(args ...string) *Host {
	h.t.Helper()
	return h.Process(append([]string{"/usr/bin/kubelet"}, args...)...)
}

// Driver writes the install record and version file of a driver in /usr/local/Ascend.
func (h *Host) Driver(version string) *Host {
	h.t.Helper()
	return h.File("usr/local/Ascend/driver/version.info", "Version="+version+"\npackage_version="+version+"\n").
		File("etc/ascend_install.info", "Driver_Install_Path_Param=/usr/local/Ascend\nDriver_Install_Status=complete\n")
}

func (h *Host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("making the host tree: %v", err)
	}
}
