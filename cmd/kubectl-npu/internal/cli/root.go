// Package cli is the command line of kubectl-npu, one file a command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/exit/cobraexit"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/version"
)

// app is what the commands share.
type app struct {
	genericiooptions.IOStreams
	config   *genericclioptions.ConfigFlags
	interval time.Duration
	output   format
	// timeout is the --timeout of the chosen command, if it has one.
	timeout *time.Duration
}

func newApp(streams genericiooptions.IOStreams) *app {
	config := genericclioptions.NewConfigFlags(false)
	// The stack spans fixed namespaces, and discovery is never cached on disk.
	config.Namespace, config.CacheDir = nil, nil
	return &app{IOStreams: streams, config: config, interval: 2 * time.Second}
}

// Run runs a command line, whose first word is the program, and returns the exit code.
func Run(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	a := newApp(streams)
	args := argv[1:]
	// kubectl completes a plugin's arguments by running a program of this name.
	if strings.HasPrefix(filepath.Base(argv[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root := a.rootCommand()
	// Execute reports an unknown command.
	if chosen, _, err := root.Find(args); err == nil {
		a.timeout = durationOf(chosen, "timeout")
	}
	result := cobraexit.Execute(ctx, root, args)
	if result.Refused {
		return a.exit(ctx, fmt.Errorf("%w; see %s --help", result.Err, result.Command))
	}
	return a.exit(ctx, result.Err)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:         "kubectl-npu",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl npu"},
		Short:       "Check, export, adopt, upgrade and remove the Ascend NPU stack",
		Long: `Check, export, adopt, upgrade and remove the Ascend NPU stack that npu-render renders.

A command that changes things prints its plan, and acts only with --apply. It can
be interrupted and run again.

Exit codes: 0 ready or done; 1 not ready, blocked or failed; 2 wrong usage;
3 no cluster or no permission; 4 nothing installed; 130 interrupted.`,
		Example: `  kubectl npu status
  kubectl npu upgrade --pool train --apply`,
	}
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	flags := root.PersistentFlags()
	connection := pflag.NewFlagSet("connection", pflag.ContinueOnError)
	a.config.AddFlags(connection)
	flags.AddFlagSet(connection)
	root.SetUsageFunc(func(command *cobra.Command) error {
		_, err := fmt.Fprint(command.OutOrStderr(), usage(command, connection))
		return err
	})
	flags.Var(duration{&a.interval, time.Millisecond}, "interval", "How often to look while waiting")
	flags.VarP(&a.output, "output", "o", "Output format: wide, json or yaml")
	complete(root, "output", cobra.FixedCompletions([]string{"wide", "json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	root.AddCommand(a.statusCommand(), a.whyCommand(), a.waitCommand(), a.exportCommand(), a.adoptCommand(), a.upgradeCommand(),
		a.testCommand(), a.uninstallCommand(), a.bundleCommand(), a.versionCommand())
	return root
}

// leastPatience is what one request gets under the shortest --timeout.
const leastPatience = 10 * time.Second

var errNoCluster = errors.New("no cluster is configured; set KUBECONFIG or pass --kubeconfig")

// connect makes the clients, without sending a request.
func (a *app) connect() (*kube.Client, error) {
	config, err := a.config.ToRESTConfig()
	guessed := err == nil && a.fellBack(config.Host)
	if guessed || clientcmd.IsEmptyConfig(err) {
		err = errNoCluster
	}
	if err != nil {
		return nil, exit.With(exit.NoAccess, err)
	}
	config.UserAgent = "kubectl-npu/" + version.String()
	client, err := kube.New(config, a.interval)
	if err != nil {
		return nil, exit.With(exit.NoAccess, err)
	}
	client.Say = func(text string) { fmt.Fprintln(a.ErrOut, text) }
	if a.timeout != nil && *a.timeout > 0 {
		client.Patience = min(client.Patience, max(*a.timeout, leastPatience))
	}
	return client, nil
}

// fellBack says whether server is client-go's guess of localhost:8080, which nobody configured.
func (a *app) fellBack(server string) bool {
	if server != "http://localhost:8080" || *a.config.APIServer != "" {
		return false
	}
	// ToRESTConfig has just read the same files.
	raw, _ := a.config.ToRawKubeConfigLoader().RawConfig()
	for _, cluster := range raw.Clusters {
		if cluster.Server == server {
			return false
		}
	}
	return true
}
