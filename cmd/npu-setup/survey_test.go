package main

import (
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// The checks have tests of their own. This one is about the command, in a pod as it is rendered.
func TestASurveyInTheDriversPodReadsTheHostAndThePodAndChangesNothing(t *testing.T) {
	n := startDriver(t, "", driverOnly.Zip())
	n.pod.Start()
	n.Await(node.Driver, node.StepReady)
	n.Eventually("the job to tidy up", func() bool { return len(jobFiles(n.Node)) == 0 })
	files, calls := snapshot(t, n.Node), n.Calls("")
	output, exit := n.pod.Exec("/setup/npu-setup", "survey")
	testtool.Equal(t, "the exit code", exit, 0)
	testtool.Contains(t, output, "8 NPUs [910B], driver "+desired,
		"| first-install | confirmed |", "| driver-version | confirmed |", "| driver-files | confirmed |", "| zip-names | confirmed |",
		"| var-lib-exec | confirmed |", "| driver-catalogue | **refuted** | `the image has no NPU/VERSION/config.json` |")
	testtool.Equal(t, "files", snapshot(t, n.Node), files)
	testtool.Equal(t, "commands", n.Calls(""), calls)
}
