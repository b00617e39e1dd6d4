package stack

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// output runs a program and returns what it prints.
func output(tb testing.TB, command *exec.Cmd, stdin string) []byte {
	tb.Helper()
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	out, err := command.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s%.2000s", command, err, &stderr, out)
	}
	return out
}

func npuRender(tb testing.TB, stdin string, args ...string) []byte {
	tb.Helper()
	return output(tb, exec.Command(testtool.Program(tb, "npu-render"), args...), stdin)
}

func render(tb testing.TB, spec string) []byte {
	tb.Helper()
	return npuRender(tb, header+"spec: {"+spec+"}", "render", "-")
}

// kubectl runs a command on the objects of a stream.
func kubectl(t *testing.T, c *testcluster.Cluster, stream []byte, args ...string) []byte {
	t.Helper()
	args = append(args, "--kubeconfig="+c.Kubeconfig, "--cache-dir="+t.TempDir(), "-f", "-")
	return output(t, exec.Command(testtool.Require(t, "kubectl"), args...), string(stream))
}

// installPlugin returns an environment in which kustomize finds the built program.
func installPlugin(tb testing.TB) []string {
	install := exec.Command(testtool.Program(tb, "npu-render"), "install-plugin")
	install.Env = append(os.Environ(), "KUSTOMIZE_PLUGIN_HOME="+tb.TempDir())
	output(tb, install, "")
	return install.Env
}

// kustomize returns the command that builds one file, listed under a key of the kustomization.
func kustomize(tb testing.TB, env []string, key string, file []byte) *exec.Cmd {
	dir := tb.TempDir()
	testtool.Must(tb, os.WriteFile(filepath.Join(dir, "input.yaml"), file, 0o600))
	testtool.Must(tb, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(key+": [input.yaml]\n"), 0o600))
	command := exec.Command(testtool.Require(tb, "kustomize"), "build", "--enable-alpha-plugins", dir)
	command.Env = env
	return command
}
