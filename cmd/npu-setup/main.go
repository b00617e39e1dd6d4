// Command npu-setup sets up a Kubernetes node for Ascend NPUs, from inside the
// driver, runtime, sharing and MindIO pods.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/cli"
)

func main() {
	// The agent reads the record as another user, and the runtime refuses a
	// directory that others may write.
	syscall.Umask(0o022)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	code := cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}
