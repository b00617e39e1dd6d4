package pci_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func scan(t *testing.T, host *hosttree.Host) pci.NPUs {
	t.Helper()
	npus, err := pci.Scan(host.Root)
	if err != nil {
		t.Fatal(err)
	}
	return npus
}

func function(device, subsystemVendor, subsystemDevice uint16) hosttree.Function {
	return hosttree.Function{
		Vendor: 0x19e5, Device: device, SubsystemVendor: subsystemVendor, SubsystemDevice: subsystemDevice, Class: 0x120000,
	}
}

func TestEveryChipIsKnownByItsDeviceID(t *testing.T) {
	for id, want := range map[uint16]ascend.Chip{
		0xd100: "310", 0xd105: "310B", 0xd107: "310B", 0xd500: "310P", 0xd801: "910", 0xd802: "910B", 0xd803: "A3", 0xd806: "A5",
		0xd804: "910B", 0xd807: "A5",
	} {
		if npus := scan(t, hosttree.New(t).PCI(function(id, 0, 0))); npus.Chip() != want || len(npus) != 1 || npus[0].ID != id {
			t.Errorf("device %#x: got %+v, want one %s", id, npus, want)
		}
	}
}

func TestThePartnersCardsAreKnown(t *testing.T) {
	for _, vendor := range []uint16{0x20c6, 0x203f, 0x20e9} {
		for id, want := range map[uint16]ascend.Chip{0xd500: "310P", 0xd802: "910B"} {
			if got := scan(t, hosttree.New(t).PCI(hosttree.Function{Vendor: vendor, Device: id, Class: 0x120000})).Chip(); got != want {
				t.Errorf("%x:%x is %q, want %s", vendor, id, got, want)
			}
		}
	}
}

func TestACardForAVirtualMachineIsNotTheHosts(t *testing.T) {
	host := hosttree.New(t).Cards(ascend.Chip910B, 3)
	addresses := scan(t, host).Addresses()
	host.Symlink(pci.BusDir+"/"+addresses[0]+"/driver", "../../../bus/pci/drivers/vfio-pci")
	host.Symlink(pci.BusDir+"/"+addresses[1]+"/driver", "../../../bus/pci/drivers/devdrv_device_driver")
	if got := scan(t, host).OfHost().Addresses(); !slices.Equal(got, addresses[1:]) {
		t.Errorf("got %v of %v", got, addresses)
	}
}

func TestOtherDevicesAreNotNPUs(t *testing.T) {
	host := hosttree.New(t).PCI(
		hosttree.Function{Vendor: 0x20c6, Device: 0xd801, Class: 0x120000},
		hosttree.Function{Vendor: 0x8086, Device: 0xd802, Class: 0x120000},
		hosttree.Function{Vendor: 0x19e5, Device: 0xd802, Class: 0x020000},
	)
	if npus := scan(t, host); len(npus) != 0 {
		t.Errorf("got %+v", npus)
	}
}

func TestAHostWithoutABusHasNoNPUs(t *testing.T) {
	if npus, err := pci.Scan(t.TempDir()); err != nil || len(npus) != 0 {
		t.Errorf("got %+v, %v", npus, err)
	}
}

func TestCardsAreCountedOnce(t *testing.T) {
	bridge := hosttree.Function{Vendor: 0x19e5, Device: 0xd500, Class: 0x060400}
	virtual := hosttree.New(t).Cards(ascend.Chip910B, 2)
	virtual.Symlink(pci.BusDir+"/"+scan(t, virtual)[1].Address+"/physfn", "../elsewhere")
	for name, c := range map[string]struct {
		host              *hosttree.Host
		cards, processors int
	}{
		"an A3 card is two dies":        {hosttree.New(t).Cards(ascend.ChipA3, 8), 8, 16},
		"an A3 card that lost a die":    {hosttree.New(t).Cards(ascend.ChipA3, 8).Unplug(1), 8, 15},
		"modules that are only bridges": {hosttree.New(t).PCI(bridge, bridge), 2, 2},
		"a card behind its own bridge":  {hosttree.New(t).PCI(bridge).Cards(ascend.Chip310P, 1), 1, 1},
		"a 300I Duo":                    {hosttree.New(t).PCI(function(0xd500, 0x0200, 0x0110)), 1, 2},
		"a virtual function":            {virtual, 1, 1},
	} {
		if npus := scan(t, c.host); npus.Cards() != c.cards || npus.Processors() != c.processors {
			t.Errorf("%s: %d cards and %d processors, want %d and %d", name, npus.Cards(), npus.Processors(), c.cards, c.processors)
		}
	}
}

func TestAHostThatMixesFamiliesHasNoOneChip(t *testing.T) {
	npus := scan(t, hosttree.New(t).Cards(ascend.Chip910B, 2).Cards(ascend.Chip310P, 1))
	if npus.Chip() != "" || !slices.Equal(npus.Chips(), []ascend.Chip{ascend.Chip310P, ascend.Chip910B}) {
		t.Errorf("got %q of %v", npus.Chip(), npus.Chips())
	}
}

func TestAnUnreadableIDNamesTheDevice(t *testing.T) {
	host := hosttree.New(t).File(pci.BusDir+"/0000:01:00.0/vendor", "huawei\n")
	if _, err := pci.Scan(host.Root); err == nil || !strings.Contains(err.Error(), "0000:01:00.0") {
		t.Errorf("got %v", err)
	}
}

func TestTheModelIsGivenOnlyWhereIDsAndCountSettleIt(t *testing.T) {
	for _, c := range []struct {
		function hosttree.Function
		count    int
		want     pci.Model
	}{
		{function(0xd801, 0x0200, 0x0100), 8, pci.Model{AcceleratorType: "module"}},
		{function(0xd801, 0x0200, 0x0100), 4, pci.Model{}},
		{function(0xd802, 0x19e5, 0x3000), 8, pci.Model{AcceleratorType: "module-910b-8"}},
		{function(0xd802, 0x19e5, 0x3000), 7, pci.Model{}},
		{function(0xd802, 0x19e5, 0x3403), 16, pci.Model{AcceleratorType: "module-910b-16"}},
		{function(0xd802, 0x0200, 0x0100), 8, pci.Model{}},
		{function(0xd802, 0x19e5, 0x3004), 8, pci.Model{AcceleratorType: "module-910b-8", Inference: true}},
		{function(0xd802, 0x19e5, 0x3004), 6, pci.Model{Inference: true}},
		{function(0xd802, 0x19e5, 0x4000), 8, pci.Model{}},
		{function(0xd802, 0x19e5, 0x6000), 2, pci.Model{AcceleratorType: "card-910b-2"}},
		{function(0xd803, 0x19e5, 0x3001), 16, pci.Model{AcceleratorType: "module-a3-16-super-pod"}},
		{function(0xd803, 0x19e5, 0x3001), 8, pci.Model{}},
		{function(0xd803, 0x19e5, 0x3003), 16, pci.Model{AcceleratorType: "module-a3-16", Inference: true}},
		{function(0xd500, 0x0200, 0x0100), 8, pci.Model{}},
		{function(0xd802, 0x19e5, 0x6000), 0, pci.Model{}},
	} {
		if got := scan(t, hosttree.New(t).PCI(slices.Repeat([]hosttree.Function{c.function}, c.count)...)).Model(); got != c.want {
			t.Errorf("%d of %x: got %+v, want %+v", c.count, c.function, got, c.want)
		}
	}
}
