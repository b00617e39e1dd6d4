// Command kubectl-npu reports on the NPU stack, adopts it, upgrades its drivers and removes it.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/cli"
)

func main() {
	// Every failure comes back as an error; client-go's own log would only repeat it.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	cli.SaveMemory()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
