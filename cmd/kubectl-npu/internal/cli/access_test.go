package cli

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericiooptions"
)

// everyCommand has a command line for each command that needs a cluster.
func everyCommand(t *testing.T) [][]string {
	return [][]string{
		{"status"}, {"status", "a"}, {"wait", "--timeout", "1ms"}, {"upgrade", "--apply"}, {"uninstall", "--apply"}, {"export"},
		{"test", "--apply"},
		{"adopt", policyFile(t, "driver: {version: 25.3.RC1}"), "--apply", "--backup-dir", t.TempDir()},
		{"bundle", filepath.Join(t.TempDir(), "bundle.tar.gz")},
	}
}

func (r *run) printsOneLine() {
	r.tb.Helper()
	if r.stdout.String() != "" || strings.Count(r.stderr.String(), "\n") != 1 {
		r.tb.Errorf("want one line, on standard error: %s", r)
	}
}

func TestAClusterThatDoesNotAnswerGetsOneLine(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, config := listener.Addr().String(), filepath.Join(t.TempDir(), "config")
	text := fmt.Sprintf("{current-context: a, contexts: [{name: a, context: {cluster: a}}], "+
		"clusters: [{name: a, cluster: {server: 'http://%s'}}]}", address)
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil || listener.Close() != nil {
		t.Fatal("cannot prepare the kubeconfig:", err)
	}
	for _, args := range everyCommand(t) {
		start(t, append(args, "--kubeconfig", config)...).exits(exitNoAccess, "cannot reach the cluster", address, "refused").printsOneLine()
	}
}

// connect sends no request, so this cannot reach client-go's localhost default even if it fails.
func TestAnEmptyKubeconfigIsNoClusterRatherThanLocalhost(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	empty := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	a := newApp(genericiooptions.IOStreams{ErrOut: &stderr})
	*a.config.KubeConfig = empty
	_, err := a.connect()
	code, want := a.exit(t.Context(), err), "error: no cluster is configured; set KUBECONFIG or pass --kubeconfig\n"
	if code != exitNoAccess || stderr.String() != want {
		t.Errorf("exit code %d and %q, want %d and %q", code, &stderr, exitNoAccess, want)
	}
}

func TestNoPermissionGetsOneLine(t *testing.T) {
	w := newWorld(t)
	for _, args := range everyCommand(t) {
		w.npu(append(args, "--as", "guest")...).exits(exitNoAccess, `not permitted: nodes is forbidden: User "guest" cannot list`).printsOneLine()
	}
	w.npu("status", "--token", "expired").exits(exitNoAccess, "does not accept your credentials").printsOneLine()
}

func TestNothingInstalledGetsOneLine(t *testing.T) {
	w := newWorld(t)
	w.boot(cpuServer())
	for _, args := range everyCommand(t) {
		want := "the NPU stack is not installed"
		if args[0] == "adopt" || args[0] == "export" {
			want = "nothing to " + args[0]
		}
		w.npu(args...).exits(exitNotInstalled, want).printsOneLine()
		if args[0] == "bundle" {
			if left, _ := os.ReadDir(filepath.Dir(args[1])); len(left) > 0 {
				t.Errorf("a failed bundle left %v", left)
			}
		}
	}
}

func TestWrongUsageIsRefusedBeforeTheClusterIsLookedFor(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for line, want := range map[string]string{
		"stats":                                 `unknown command "stats"`,
		"status a b":                            "at most 1",
		"status a --pool b":                     "leave them out",
		"status -o xml":                         "wide, json or yaml",
		"status --interval 0s":                  "at least 1ms",
		"wait --timeout -1s":                    "at least 0s",
		"wait --nodes 0":                        "above 0",
		"wait --for synced":                     "pass --policy",
		"wait --for done":                       "one of ready, synced",
		"wait --min-ready 101%":                 "from 1% to 100%",
		"upgrade --max-unavailable 0":           "above 0",
		"upgrade --max-unavailable 150%":        "from 1% to 100%",
		"upgrade -l a=(":                        "--selector",
		"upgrade --evict a=b":                   "--evict needs --drain or --reboot",
		"upgrade --delete-emptydir-data":        "needs --drain or --reboot",
		"upgrade --drain --evict=":              "would select every pod",
		"upgrade --drain --evict a=(":           "--evict",
		"upgrade --abort --reboot":              "none of the others",
		"uninstall --leftovers --remove-driver": "none of the others",
		"upgrade --abort --test":                "none of the others",
		"upgrade --test=collective":             "one of devices, compute",
		"upgrade --test-namespace a":            "--test-namespace needs --test",
		"test --level all":                      "one of devices, compute, collective",
		"test --parallel 0":                     "above 0",
		"test --timeout 0s":                     "at least 1s",
		"test -n A/b":                           "cannot be a namespace's name",
		"test --run-as 4294967296":              "cannot be a user's id",
		"adopt":                                 "accepts 1 arg",
		"why":                                   "name one pod or job",
		"why service a":                         `"service" is no type of job`,
		"adopt " + absent:                       absent,
	} {
		start(t, append(strings.Fields(line), "--kubeconfig", absent)...).exits(exitUsage, want).printsOneLine()
	}
	faulty := policyFile(t, "driver: {version: 25.3.RC1}\ndevicePlugn: {}")
	start(t, "adopt", faulty, "--kubeconfig", absent).exits(exitUsage, "policy.yaml:6", "devicePlugin", "has errors")
}

func TestHelpShowsACommandsOwnFlagsFirstAndTheConnectionFlagsApart(t *testing.T) {
	root := newApp(genericiooptions.IOStreams{}).rootCommand()
	for _, command := range append(root.Commands(), root) {
		help := start(t, append(strings.Fields(command.CommandPath())[2:], "--help")...).exits(exitOK).stdout.String()
		ours, connection, _ := strings.Cut(help, "\nConnection Flags")
		own, _, _ := strings.Cut(ours, "\nGlobal Flags")
		if strings.Contains(ours, "--kubeconfig ") || !strings.Contains(connection, "--kubeconfig ") || !strings.Contains(ours, "--output ") {
			t.Errorf("the flags are not apart:\n%s", help)
		}
		command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(own, " --"+flag.Name+" ") {
				t.Errorf("--%s is not among the first:\n%s", flag.Name, help)
			}
		})
	}
}

func TestEveryCommandHasHelpWithAnExampleThatItAccepts(t *testing.T) {
	for _, command := range newApp(genericiooptions.IOStreams{}).rootCommand().Commands() {
		start(t, command.Name(), "--help").exits(exitOK, "Examples:", "kubectl npu "+command.Name())
		for line := range strings.Lines(command.Example) {
			example, ours := strings.CutPrefix(strings.TrimSpace(line), "kubectl npu ")
			if example, _, _ = strings.Cut(example, "|"); ours {
				start(t, append(strings.Fields(example), "--help")...).exits(exitOK)
			}
		}
	}
	start(t, "version").exits(exitOK, "kubectl-npu ")
	start(t, "completion", "bash").exits(exitOK, "__start_kubectl-npu")
}
