package driver

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestFirmwareThatWasCutShortTooOftenStaysAFailure(t *testing.T) {
	const version = "25.5.0"
	r := &step.Run{Host: host.Host{Root: hosttree.New(t).Driver(version).Root}}
	job := Job{Version: version, Fresh: true, Installers: []Installer{{firmware, "/firmware.run"}}}
	gaveUp := step.OutcomeOf(Work(t.Context(), r, &job, true))
	next := step.OutcomeOf(Settings{Version: version}.Pass(t.Context(), r))
	if next != gaveUp || next.State != node.StepFailed || !strings.Contains(next.Message, "/firmware.run by hand") {
		t.Errorf("the job ended as %q, and the next pass as %q", gaveUp.String(), next.String())
	}
}
