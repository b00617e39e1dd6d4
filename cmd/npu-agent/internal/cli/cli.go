// Package cli is the agent's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/agent"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/config"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/host"
	"github.com/npu-render/npu-render/fn/version"
)

const usage = `npu-agent labels its node, hands the node's CRI endpoint to the runtime installer,
and keeps the node condition NPUReady.

Usage:
  npu-agent --node-name NAME --config FILE [flags]
  npu-agent version

Flags:
`

type options struct {
	nodeName, config, kubeconfig, hostRoot, listen string
	holdDown, settle                               time.Duration
}

// Run runs the agent until ctx ends, and returns the exit code: 1 if it cannot
// start, 2 for wrong usage.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	return exit.Report(stderr, "npu-agent", execute(ctx, args, stdout, stderr), "Run 'npu-agent --help' for usage.")
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	var o options
	flags := pflag.NewFlagSet("npu-agent", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&o.nodeName, "node-name", "", "the Node that the agent runs on (required)")
	flags.StringVar(&o.config, "config", "",
		"config.yaml of the rendered ConfigMap; reloaded when it or settings.yaml beside it changes (required)")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "a kubeconfig file (default: the pod's service account)")
	flags.StringVar(&o.hostRoot, "host-root", "/", "where the host's root directory is mounted")
	flags.StringVar(&o.listen, "listen", "", "address for /metrics, /healthz and /readyz, such as :8080 (default: none)")
	flags.DurationVar(&o.holdDown, "hold-down", 30*time.Second,
		"how long a restart of the kubelet or device plugin may leave nothing allocatable")
	// A kubelet brings the Node's status up to date every ten seconds.
	flags.DurationVar(&o.settle, "settle", 12*time.Second, "how long the node must stay ready before the gate taint is removed")
	showVersion := flags.Bool("version", false, "print the version")
	flags.Usage = func() { fmt.Fprint(stdout, usage, flags.FlagUsages()) }

	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		return nil
	case err != nil:
		return exit.With(exit.Usage, err)
	case *showVersion || flags.Arg(0) == "version":
		fmt.Fprintln(stdout, "npu-agent", version.String())
		return nil
	}
	if err := o.check(flags.Args()); err != nil {
		return exit.With(exit.Usage, err)
	}
	return o.run(ctx, slog.New(slog.NewJSONHandler(stderr, nil)).With("node", o.nodeName))
}

func (o options) check(args []string) error {
	switch problems := validation.IsDNS1123Subdomain(o.nodeName); {
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q", args[0])
	case o.nodeName == "":
		return errors.New("--node-name is required")
	case len(problems) > 0:
		return fmt.Errorf("--node-name %q: %s", o.nodeName, strings.Join(problems, "; "))
	case o.config == "":
		return errors.New("--config is required")
	case o.holdDown < 0:
		return errors.New("--hold-down must not be negative")
	case o.settle < 0:
		return errors.New("--settle must not be negative")
	}
	return nil
}

func (o options) run(ctx context.Context, log *slog.Logger) error {
	file, err := config.Open(o.config)
	if err != nil {
		return err
	}
	root, err := host.Open(o.hostRoot)
	if err != nil {
		return fmt.Errorf("--host-root: %w", err)
	}
	api, err := o.api()
	if err != nil {
		return err
	}
	api.UserAgent = "npu-agent/" + version.String()
	a, err := agent.New(agent.Options{
		NodeName: o.nodeName, HoldDown: o.holdDown, Settle: o.settle, Config: file, Host: root, API: api, Log: log,
	})
	if err != nil {
		return err
	}

	if o.listen != "" {
		listener, err := net.Listen("tcp", o.listen)
		if err != nil {
			return fmt.Errorf("--listen: %w", err)
		}
		o.listen = listener.Addr().String()
		server := &http.Server{
			Handler: a.Handler(), ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, MaxHeaderBytes: 16 << 10,
			ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		}
		go func() { _ = server.Serve(listener) }() // Should it fail, so does the liveness probe.
		defer func() { _ = server.Close() }()
	}

	klog.SetSlogLogger(log)
	loaded, _, _ := file.Load() // The loop reports a file that has gone bad since Open.
	log.Info("started", "version", version.String(), "listen", o.listen, "needs", agent.Permissions(loaded))
	a.Run(ctx)
	log.Info("stopped")
	return nil
}

// api never falls back on $KUBECONFIG or the home directory: an agent that is run
// by hand must not write to whichever cluster is current.
func (o options) api() (*rest.Config, error) {
	if o.kubeconfig == "" {
		api, err := rest.InClusterConfig()
		if err != nil {
			return nil, fmt.Errorf("outside a pod, --kubeconfig is required: %w", err)
		}
		return api, nil
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: o.kubeconfig}).Load()
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", o.kubeconfig, err)
	}
	api, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("--kubeconfig %s: %w", o.kubeconfig, err)
	}
	return api, nil
}
