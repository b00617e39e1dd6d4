package vendorrig

import (
	"embed"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

//go:embed driver
var driverSource embed.FS

const (
	driverVersion = "25.5.0"
	cardsFile     = ascend.DriverDir + "/simulated-cards"
	library       = ascend.DriverDir + "/lib64/driver/libdcmi.so"
	// deviceMajor is reserved for local use, so the cards' device files lead to no device of this machine.
	deviceMajor = 60
)

// npuSMI answers in a container that has the driver's device and library. On the host, the test node's own comes first on the path.
const npuSMI = "#!/bin/sh\ntest -c " + ascend.ManagerDevice + " && test -r " + library + " && echo simulated cards\n"

// Board ids. The vendor's programs know an A3 by its board, and every other chip by its name.
const (
	plainBoard    = 0x30
	superPodBoard = 0xb0
)

// Card is what is wrong with a card. The zero value is a healthy one.
type Card struct {
	// Fault is one of the driver's codes, such as 0x80E01801.
	Fault    uint32
	LinkDown bool
	// Dropped makes the driver lose the card.
	Dropped bool
	// NoAddress makes the driver fail when it is asked for the address of the card's port.
	NoAddress bool
}

// cardsState is the server of driver/cards.h.
type cardsState struct {
	Chip, Product                              [32]byte
	AICores, MemoryMB, PCIDevice, Board, Count uint32
	PlaceInSuperPod                            uint32
	Cards                                      [16]struct {
		Card
		_       byte
		Address [4]byte
	}
}

// driver is the compiled stand-in for the driver's files.
type driver struct{ library, hccnTool []byte }

func compileDriver(t testing.TB) driver {
	t.Helper()
	dir := t.TempDir()
	testtool.Must(t, os.CopyFS(dir, driverSource))
	compile := func(source string, flags ...string) []byte {
		command := exec.Command(testtool.Require(t, "cc"), append(flags, "-Wall", "-Werror", "-o", "out", "driver/"+source)...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("compile %s: %v\n%s", source, err, output)
		}
		compiled, err := os.ReadFile(filepath.Join(dir, "out"))
		testtool.Must(t, err)
		return compiled
	}
	return driver{library: compile("dcmi.c", "-shared", "-fPIC", "-pthread"), hccnTool: compile("hccn_tool.c", "-static")}
}

// installCards puts healthy cards on the bus, and installs their driver.
func (s *Server) installCards(compiled driver) {
	s.t.Helper()
	boards := s.Cards
	if s.Chip == ascend.ChipA3 {
		boards /= 2 // Each has two of the chips that Cards counts.
	}
	s.node.Cards(s.Chip, boards).Driver(driverVersion)
	s.node.Program(library, compiled.library)
	s.node.Program(ascend.DriverDir+"/tools/hccn_tool", compiled.hccnTool)
	s.node.Program("/usr/local/bin/npu-smi", []byte(npuSMI))
	// On a real host the Ascend runtime finds the library through the linker's cache. It refuses a link.
	s.node.Program("/usr/lib/libdcmi.so", compiled.library)

	s.node.File("/etc/vnpu.cfg", "vnpu_config_recover:enable\n") // The driver's installer makes it.
	s.serveSlices()

	s.devices = []string{ascend.ManagerDevice, ascend.MemoryDevice, ascend.ChannelDevice}
	for card := range s.Cards {
		s.devices = append(s.devices, fmt.Sprint(ascend.CardDevicePrefix, card))
	}
	for minor, device := range s.devices {
		testtool.Must(s.t, unix.Mknod(s.node.Path(device), unix.S_IFCHR, int(unix.Mkdev(deviceMajor, uint32(minor)))))
		testtool.Must(s.t, os.Chmod(s.node.Path(device), 0o666)) // As the driver leaves them with --install-for-all.
	}

	switch s.Chip {
	case ascend.Chip910:
		s.state = cardsState{AICores: 32, MemoryMB: 32768, PCIDevice: 0xd801, Board: plainBoard}
		copy(s.state.Chip[:], "910ProA")
	case ascend.Chip910B:
		s.state = cardsState{AICores: 20, MemoryMB: 65536, PCIDevice: 0xd802, Board: plainBoard}
		copy(s.state.Chip[:], "910B3")
	case ascend.ChipA3:
		s.state = cardsState{AICores: 24, MemoryMB: 65536, PCIDevice: 0xd803, Board: superPodBoard, PlaceInSuperPod: uint32(s.number)}
		copy(s.state.Chip[:], "Ascend910")
	case ascend.Chip310P:
		s.state = cardsState{AICores: 8, MemoryMB: 24576, PCIDevice: 0xd500, Board: plainBoard}
		copy(s.state.Chip[:], "310P3")
		copy(s.state.Product[:], "Atlas 300I Pro")
	default:
		s.t.Fatalf("the simulated driver has no %s cards", s.Chip)
	}
	if s.Chip.HasAddresses() {
		for card := range s.Cards {
			s.state.Cards[card].Address = s.CardAddress(card).As4()
		}
	}
	s.state.Count = uint32(s.Cards)
	s.SetCards(nil)
}

// SetCards says what is wrong with the server's cards from now on, by number. The others are healthy.
func (s *Server) SetCards(cards map[int]Card) {
	s.t.Helper()
	for number := range s.Cards {
		s.state.Cards[number].Card = cards[number]
	}
	encoded, err := binary.Append(nil, binary.NativeEndian, s.state)
	testtool.Must(s.t, err)
	s.node.File(cardsFile, string(encoded))
}

// DropLastCard takes the card with the highest number off the bus, for good. The others are healthy.
func (s *Server) DropLastCard() {
	s.t.Helper()
	s.node.Unplug(1)
	s.SetCards(map[int]Card{s.Cards - 1: {Dropped: true}})
}
