// Command npu-render turns an NPUClusterPolicy into the manifests of the Ascend stack.
package main

import (
	"os"
	"runtime/debug"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/cli"
)

func main() {
	// A run is short and keeps little. At its usual pace the collector takes a quarter of its time.
	debug.SetGCPercent(600)
	debug.SetMemoryLimit(512 << 20)
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
