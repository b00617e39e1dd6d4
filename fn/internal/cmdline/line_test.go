package cmdline

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/release"
)

var testEnv = []corev1.EnvVar{
	{Name: "LEVEL", Value: "2"},
	{Name: "FILE", Value: "/logs/a b"},
	{Name: "HUGE", Value: strings.Repeat("1", 1<<20)},
	{Name: "LATE", ValueFrom: &corev1.EnvVarSource{}},
}

func script(text string) *corev1.Container {
	return &corev1.Container{Command: []string{"/bin/bash", "-c", "--"}, Args: []string{text}, Env: testEnv}
}

var plainScripts = []string{
	`noded -logLevel=1`, `umask 027; exec noded -logLevel 1 2>&1`, "true &&\n noded \\\n  --logLevel='1' # why",
	`noded -logFile="$FILE" -logLevel=${LEVEL}`, `noded $FILE`, `noded "a\"b" 'c\d' e\ f ""`,
}

func TestAScriptsWordsAreThoseThatARealShellPasses(t *testing.T) {
	for _, text := range plainScripts {
		shell := exec.Command("sh", "-c", `noded() { printf '%s\n' "$@"; }`+"\n"+strings.Replace(text, "exec ", "", 1))
		shell.Env = []string{"LEVEL=2", "FILE=/logs/a b"}
		out, err := shell.Output()
		if err != nil {
			t.Fatal(err)
		}
		want := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
		if got, err := arguments(script(text), "noded"); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q (%v), want %q", text, got, err, want)
		}
	}
}

func TestWhatOnlyTheRunningContainerKnowsIsNeverGuessed(t *testing.T) {
	for text, want := range map[string]string{
		`noded -logLevel=$(LEVEL)`:          "2",
		`noded -logLevel=1 -logLevel=0x3`:   "3",
		`noded`:                             "0",
		`noded -logLevel=$(LATE)`:           "not known",
		`noded -logLevel=$UNDECLARED`:       "not known",
		`noded -logLevel=$(cat /level)`:     "not known",
		`noded -logLevel=${LEVEL:-1}`:       "not known",
		`LEVEL=1; noded -logLevel=$LEVEL`:   "not known",
		`noded -logLevel=$HUGE`:             "not known",
		`noded $EXTRA`:                      "known only at run time",
		`for i in 1; do noded; done`:        "too clever",
		`/start.sh`:                         "0 plain calls",
		`noded -version; noded -logLevel=1`: "2 plain calls",
		`noded 'unclosed`:                   "does not parse",
	} {
		line, err := Read(script(text), release.NodeD, release.Base)
		got, known := line.Value("logLevel")
		if err != nil {
			got = err.Error()
		} else if !known {
			got = "not known"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEachParsersOwnRulesApply(t *testing.T) {
	for _, c := range []struct {
		program    *release.Program
		args, want string
	}{
		{release.NodeD, "--logLevel 1 -maxAge=7", ""},
		{release.NodeD, "-logLevel", "has no value"},
		{release.NodeD, "stray -logLevel=1", "would be ignored"},
		{release.NodeD, "-version", "print its version"},
		{release.NodeD, "-logFile=/a/../b", "absolute path"},
		{release.Scheduler, "-v 4 -v4 --v=4 stray --log_dir /x --leader-elect", ""},
		{release.Scheduler, "-leader-elect=false", "two dashes"},
		{release.Scheduler, "--healthz-address=11251", "host:port"},
		{release.Scheduler, "--enable-pprof", "other releases"},
	} {
		version := release.Base
		if c.program.Volcano {
			version = release.BaseVolcano
		}
		line, err := Read(&corev1.Container{Command: []string{"/" + c.program.Binary}, Args: strings.Fields(c.args)}, c.program, version)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(line.Problems); !strings.Contains(got, c.want) || (c.want == "") != (len(line.Problems) == 0) {
			t.Errorf("%s %s: got %s, want %q", c.program.Binary, c.args, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range plainScripts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, program := range []*release.Program{release.NodeD, release.Scheduler} {
			if line, err := Read(script(text), program, release.Base); (line == nil) == (err == nil) {
				t.Errorf("got the line %v and the error %v", line, err)
			}
			_, _ = Read(&corev1.Container{Command: []string{program.Binary}, Args: strings.Split(text, " ")}, program, release.Base)
		}
		if len(text) < longestScript {
			if back := expandReferences(Escape(text), map[string]string{"A": "expanded"}); back != text {
				t.Errorf("escaped, %q reaches the program as %q", text, back)
			}
		}
	})
}
