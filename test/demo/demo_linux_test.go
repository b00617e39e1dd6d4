package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// asDemo makes the test's program act as the demo, which saves linking it.
const asDemo = "NPU_TEST_AS_DEMO"

func TestMain(m *testing.M) {
	if os.Getenv(asDemo) != "" {
		main()
		return
	}
	m.Run()
}

// session is a demo in a process group of its own, as under a terminal.
type session struct {
	t        *testing.T
	process  *exec.Cmd
	tmp, log string
}

func start(t *testing.T) *session {
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"} {
		testtool.Require(t, name)
	}
	var bin string
	for _, name := range []string{"npu-render", "npu-agent", "kubectl-npu"} {
		bin = filepath.Dir(testtool.Program(t, name))
	}
	s := &session{
		t: t, process: exec.Command(os.Args[0], bin), tmp: filepath.Join(t.TempDir(), "my files"), log: filepath.Join(t.TempDir(), "log"),
	}
	testtool.Must(t, os.Mkdir(s.tmp, 0o700))
	log, err := os.Create(s.log)
	testtool.Must(t, err)
	s.process.Env, s.process.Stdout, s.process.Stderr = append(os.Environ(), asDemo+"=1", "TMPDIR="+s.tmp), log, log
	s.process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		// An ordinary user with no capabilities, who still owns the checkout.
		ordinary := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		attributes := s.process.SysProcAttr
		attributes.Cloneflags, attributes.UidMappings, attributes.GidMappings = syscall.CLONE_NEWUSER, ordinary, ordinary
	}
	testtool.Must(t, errors.Join(s.process.Start(), log.Close()))
	t.Cleanup(func() { _ = s.process.Process.Kill() })
	return s
}

func (s *session) says(text string) (output string) {
	s.t.Helper()
	testtool.Eventually(s.t, func() error {
		data, err := os.ReadFile(s.log)
		output = string(data)
		if !strings.Contains(output, text) {
			return errors.Join(fmt.Errorf("no %q in:\n%s", text, output), err)
		}
		return nil
	})
	return output
}

// interrupt presses Ctrl-C, after which no file and no process may be left.
func (s *session) interrupt() {
	s.t.Helper()
	group := -s.process.Process.Pid
	testtool.Must(s.t, syscall.Kill(group, syscall.SIGINT))
	if err := s.process.Wait(); err != nil {
		s.t.Fatalf("%v:\n%s", err, s.says(""))
	}
	s.says("The demo has stopped")
	if left, err := os.ReadDir(s.tmp); len(left) > 0 || err != nil {
		s.t.Errorf("left behind: %v, %v", left, err)
	}
	if err := syscall.Kill(group, 0); !errors.Is(err, syscall.ESRCH) {
		s.t.Errorf("a process of the demo still runs: %v", err)
	}
}

// shell runs a script, which must exit with code and print each of texts.
func (s *session) shell(script string, code int, texts ...string) string {
	s.t.Helper()
	output := testtool.Shell{}.Run(s.t, script, code)
	testtool.Contains(s.t, testtool.Words(output), texts...)
	return output
}

// impatiently makes an upgrade look more often, and ends the job once it is waited for.
const impatiently = `--interval 500ms 2>&1 | while read -r line; do echo "$line"
case $line in *"waiting for default/pretrain"*) kubectl delete pod pretrain --ignore-not-found --wait=false ;; esac; done`

// follow runs a guide's commands in a directory that holds the demo's policy.
func (s *session) follow(enter, page string) {
	s.t.Helper()
	enter += fmt.Sprintf("cd %q\n", s.t.TempDir())
	s.shell(enter+`cp "$DEMO/policy.yaml" .`, 0)
	testtool.Guide(s.t, page).Follow(s.t, func(script string) string {
		return s.shell(enter+strings.ReplaceAll(script, "--test --apply", "--test --apply "+impatiently), 0)
	})
}

func TestTheDemoShowsItsNodesWithoutRootAndStopsCleanly(t *testing.T) {
	s := start(t)
	s.says("Adding simulated nodes")
	printed := s.says("Ctrl-C")
	s.says("SIMULATED")
	commands := regexp.MustCompile(`(?m)^  .*\n`).FindAllString(printed, -1)
	if len(commands) != 7 {
		t.Fatalf("want seven commands to try in:\n%s", printed)
	}
	enter := commands[0]
	status := s.shell(enter+commands[1], 1, "2 of 3 NPU nodes ready, 18 of 20 cards healthy", "train-1 train 910B True",
		"infer-1 infer 310P True", "#### ....", "...X ..!.", "default/finetune Pod 4 1 train-1")
	testtool.GuideStep{Script: commands[1], Shown: testtool.Blocks(t, "README.md", "text")[1]}.Check(t, status)
	s.shell(enter+commands[2], 1, "card Ascend910-3 has fault 80E01801", "Ascend910-6 held back CardsIsolated")
	s.shell(enter+commands[3], 0, "finetune 1/1 Running", "pretrain 0/1 Pending", "serve 0/1 CrashLoopBackOff")
	s.shell(enter+commands[4], 1, "needs 8 cards on one node", "train-1 has 4 free (default/finetune)", "train-2 has 6 usable")
	s.shell(enter+commands[5], 1, "container ascend keeps ending [CrashLoop]")
	s.shell(enter+commands[6], 0, "infer-1 infer passed - 3/4", "train-1 train passed - 4/8",
		"train-2 train passed - 6/8 but the node is not ready")
	s.follow(enter, "troubleshooting.md")
	s.follow(enter, "run-a-job.md")

	script := strings.Join(testtool.Blocks(t, "docs/reference/demo.md", "sh"), "")
	s.shell(enter+script, 0, "pod/pretrain condition met", "8 present, 7 healthy", "node/infer-1 condition met",
		"the PCI bus has lost 0000:08:00.0",
		"Ready: 1 of 1 NPU node ready, 3 of 3 cards healthy")
	s.follow(enter, "upgrade-drivers.md")
	// Sharing drops two of the device plugin's mounts, which must not outlast the reader's apply.
	s.shell(enter+`cd "$DEMO"; sed -i 's/devices: 3/&\n    sharing: {mode: shared, count: 2}/' policy.yaml
		npu-render render policy.yaml | kubectl apply --server-side --force-conflicts -f - >/dev/null
		kubectl npu status --policy policy.yaml || true`, 0, "The cluster runs what the policy says")
	s.interrupt()
}

func TestCtrlCWhileTheDemoStartsLeavesNothing(t *testing.T) {
	s := start(t)
	s.says("Starting")
	s.interrupt()
}
