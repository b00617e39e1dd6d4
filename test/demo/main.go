// Command demo runs a local control plane with simulated NPU nodes until it is
// interrupted. Run it through "make demo".
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

const instructions = `
The demo is running. Its nodes and their cards are SIMULATED.
The control plane, npu-agent and kubectl npu are real. Volcano, ClusterD, the device plugin
and npu-setup are stand-ins.

In another terminal:

  %s
  kubectl npu status
  kubectl npu status train-2
  kubectl get pods -o wide
  kubectl npu why pretrain
  kubectl npu why serve
  kubectl npu test --apply

train-2 has a faulty card, and one that ClusterD holds back. The pod finetune runs, pretrain
waits, and serve crashes. docs/reference/demo.md has more to try, such as a driver upgrade.
Ctrl-C stops the demo and removes its files.
`

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo DIR, where DIR holds npu-render, kubectl-npu and npu-agent")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
	fmt.Println("\nThe demo has stopped, and its files are gone.")
}

// demo is a cluster, and the directory of our programs.
type demo struct {
	*testcluster.Cluster
	bin string
}

func run(ctx context.Context, bin string) (err error) {
	// Being interrupted half-way is no failure.
	unlessStopped := func(err error) error {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	var d demo
	if d.bin, err = filepath.Abs(bin); err != nil {
		return err
	}
	fmt.Println("Starting a Kubernetes control plane on loopback...")
	// The reader applies later policies with kubectl, which removes only the fields that it has set itself.
	if d.Cluster, err = testcluster.Start(ctx, testcluster.Options{Restricted: true, FieldManager: "kubectl"}); err != nil {
		return unlessStopped(err)
	}
	defer func() { err = errors.Join(err, d.Stop()) }()

	log, err := os.Create(filepath.Join(d.Dir, "kubelets.log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	kubelets := simulation.Start(d.Cluster, simulation.Options{Log: slog.New(slog.NewTextHandler(log, nil))})
	defer kubelets.Stop()
	defer volcano{d.Cluster}.start(ctx)()

	fmt.Println("Adding simulated nodes, and applying the rendered policy...")
	if err := d.populate(ctx, kubelets); err != nil {
		return unlessStopped(err)
	}
	enter, err := d.writeEnvironment()
	if err != nil {
		return err
	}
	fmt.Printf(instructions, enter)
	<-ctx.Done()
	return nil
}
