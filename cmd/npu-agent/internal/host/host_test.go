package host

import (
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/internal/host/pci"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestABusThatCannotBeReadKeepsTheCardsLastSeen(t *testing.T) {
	tree := hosttree.New(t).Cards(node.Chip910B, 8)
	h := &Host{root: tree.Root}
	if npus, err := h.NPUs(time.Now()); len(npus) != 8 || err != nil {
		t.Fatalf("got %d, %v", len(npus), err)
	}
	tree.File(pci.BusDir+"/0000:ff:00.0/vendor", "?")
	if npus, err := h.NPUs(time.Now()); len(npus) != 8 || err == nil {
		t.Errorf("got %d, %v", len(npus), err)
	}
}

func TestADamagedRecordHidesNothingElse(t *testing.T) {
	h := &Host{root: hosttree.New(t).Driver("25.5.0").File(hostrecord.Path, `{"version": 1, "ste`).Root}
	readable := Software{BootID: hosttree.FirstBootID, DriverVersion: "25.5.0", Layout: sharing.Layout{Mode: sharing.None}}
	if got, err := h.Software(""); err == nil || !reflect.DeepEqual(got, readable) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheRecordStandsInForAnUnreadableDriverAndItsTextIsShortened(t *testing.T) {
	tree := hosttree.New(t).File(ascend.DriverDir+"/version.info/not-a-file", "").File(hostrecord.Path,
		`{"version": 1, "steps": {"driver": {"state": "Unhealthy", "installed": "25.2.0", "message": "`+strings.Repeat("故障", 1000)+`"}}}`)
	got, _ := (&Host{root: tree.Root}).Software("")
	if got.DriverVersion != "25.2.0" || !got.DriverUnreadable || len(got.Driver.Message) > 800 || !utf8.ValidString(got.Driver.Message) {
		t.Errorf("got %+v with %+v", got, got.Driver)
	}
}
