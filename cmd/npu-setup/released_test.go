package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// sample returns a file that the first release left on a host, when the power was cut in the middle of a job.
func sample(t *testing.T, name, file string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testtool.Root(t, "testdata", "formats", "host-job-1"), name, file))
	testtool.Must(t, err)
	return data
}

// decodeWhole fails on any field that today's type would drop.
func decodeWhole[T any](t *testing.T, data []byte) (value T) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	testtool.Must(t, decoder.Decode(&value))
	return value
}

type jobFile[T any] struct {
	Starts int
	Work   T
}

// leaveJob gives a node a sample's record and job, and returns the job's work. The host's program is one that cannot do it.
func leaveJob[T any](t *testing.T, n *testnode.Node, name string, component node.Component) T {
	t.Helper()
	jobName := "job-" + string(component) + ".json"
	record, job := sample(t, name, "record.json"), sample(t, name, jobName)
	decodeWhole[hostrecord.Record](t, record)
	n.File(hostrecord.Path, string(record)).File(path.Join(hostrecord.Dir, jobName), string(job))
	n.Program(hostrecord.ProgramPath, []byte("an earlier release"))
	return decodeWhole[jobFile[T]](t, job).Work
}

func TestADriverInstallThatTheFirstReleaseLeftIsFinished(t *testing.T) {
	n := startDriver(t, "")
	job := leaveJob[driver.Job](t, n.Node, "driver", node.Driver)
	for i, installer := range job.Installers {
		n.Program(installer.Path, withFirmware.Installers()[i].Data)
	}
	n.AddAccount()
	n.File(installRecord, "Driver_Install_Path_Param=/usr/local/Ascend\n")
	earlier := n.Step(node.Driver).Changes
	n.pass(node.StepRebootRequired)
	n.ran(installsDriver, installsFirmware)
	testtool.Equal(t, "the earlier changes", n.Step(node.Driver).Changes[:len(earlier)], earlier)
	testtool.Equal(t, "what is left of the job", jobFiles(n.Node), nil)
}

func TestAnEngineChangeThatTheFirstReleaseLeftIsConfirmedAndCanBeRemoved(t *testing.T) {
	t.Parallel()
	n := startEngine(t, stock(testnode.Containerd1, version2), "")
	before := n.live()
	swap := leaveJob[engine.Job](t, n.Node, "runtime", node.OCIRuntime).Swaps[0]
	n.File(swap.Path, string(swap.New))
	n.pass(node.StepReady)
	n.hasOnlyGained(before, "ascend")
	testtool.Equal(t, "restarts", n.restarts(), 1)
	remove(t, n.Node, 0)
	testtool.Equal(t, "the configuration", n.Read(configPath), string(swap.Old))
}

func TestARejectedEngineChangeThatTheFirstReleaseLeftIsRolledBack(t *testing.T) {
	t.Parallel()
	n, _ := startRejectingK3s(t)
	swap := leaveJob[engine.Job](t, n.Node, "runtime-rejected", node.OCIRuntime).Swaps[0]
	n.File(swap.Path, string(swap.New))
	n.pass(node.StepFailed, "the old one is back and k3s answers again")
	testtool.Equal(t, "the template", n.Read(swap.Path), string(swap.Old))
}
