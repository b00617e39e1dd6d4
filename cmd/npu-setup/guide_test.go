package main

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestTheGuideToAHostsPrerequisitesShowsWhatItsCommandsPrint(t *testing.T) {
	t.Parallel()
	n := testnode.StartWithEngine(t, stock(testnode.Containerd1, version2))
	program, err := os.ReadFile(testtool.Program(t, "npu-setup"))
	testtool.Must(t, err)
	n.Program("/npu-setup", program)
	n.Cards(node.Chip910B, 8)
	n.Delete("/usr/bin/gcc")
	// What the guide's reader does before each of its commands.
	before := []func(){
		func() {},
		func() {
			n.Program("/usr/bin/gcc", nil)
			n.Put(packageDir, testnode.Package{Version: "25.5.0", Firmware: "7.8.0"}.Zip())
		},
		func() { n.Put("/opt/npu-setup/runtime", testnode.RuntimeArchive("7.3.0")) },
		func() {
			n.InstallDriver("25.5.0")
			n.Devices()
		},
	}
	steps := testtool.Guide(t, "host-prerequisites.md")
	testtool.Equal(t, "the number of commands", len(steps), len(before))
	steps.Follow(t, func(script string) string {
		before[0]()
		before = before[1:]
		files := snapshot(t, n)
		output, _ := n.Run(strings.Fields(script)...)
		testtool.Equal(t, "the files after "+script, snapshot(t, n), files)
		return output
	})
}
