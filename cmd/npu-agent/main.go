// Command npu-agent runs on each node. It hands the node's CRI endpoint to the
// runtime installer, and reports whether the node's NPUs are ready.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/cli"
)

func main() {
	// The Go runtime keeps memory for each processor, and NPU servers have hundreds.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(50)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
