package hostrecord

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestFormatOneIsReadAndLosesNothing(t *testing.T) {
	sample, err := os.ReadFile("../../../testdata/formats/host-record-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	record, err := Read(hosttree.New(t).File(Path, string(sample)).Root)
	if driver := record.Steps[catalog.Driver]; err != nil || driver.State != node.StepRebootRequired || driver.Version != "25.3.RC1" {
		t.Fatalf("got %+v, %v", driver, err)
	}
	written, err := json.MarshalIndent(record, "", "  ")
	if diff := cmp.Diff(string(sample), string(written)+"\n"); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestANewerOrDamagedRecordIsRefused(t *testing.T) {
	for text, want := range map[string]string{`{"version": 2}`: "format version 2", `{"vers`: Path} {
		if _, err := Read(hosttree.New(t).File(Path, text).Root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
