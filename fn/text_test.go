package fn_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var awkwardTexts = []string{
	"on", "No", "y", "~", "null", "1e3", "0755", "0x1F", "1_000", "24.10", "12:30", "2026-01-01", ".inf", "-", "--- a", "- a", "=", "<<",
	"a: b", "a #b", "#a", "*a", "&a", "!a", "%a", "@a", "`a`", "{a}", "[a]", "'a'", `"a"`, `a\nb`, " a", "a ", "", "\ta",
	"a\nb", "a\n", "a\n\n", "\na", " a\nb", "a \nb", "a\n b", "a\n---\nb", "a\r\nb",
	"a\u0085b", "a\u2028b", "\ufeffa", "昇腾", "😀", "$(A) ${B} $$",
}

// decode reads YAML 1.1, as kubectl does. A patch sends the object through kustomize's YAML 1.2 as well.
func TestTextStaysTextInYAML(t *testing.T) {
	var env []string
	for i, text := range awkwardTexts {
		env = append(env, "{name: V"+strconv.Itoa(i)+", value: "+strconv.QuoteToASCII(text)+"}")
	}
	for _, patches := range []string{
		"",
		"{target: {name: noded, kind: DaemonSet}, patch: '{spec: {minReadySeconds: 1}}'}",
		"{target: {name: noded, kind: DaemonSet}, patch: '[{op: add, path: /spec/minReadySeconds, value: 1}]'}",
	} {
		result := mustRender(t, "driver: {managed: false}, nodeD: {env: ["+strings.Join(env, ", ")+"]}, patches: ["+patches+"]")
		rendered := containerOf(t, byID(result)["DaemonSet mindx-dl/noded"], "wait-for-driver").Env
		for i, text := range awkwardTexts {
			if rendered[i].Value != text {
				t.Errorf("with patches [%s], %q came out as %q", patches, text, rendered[i].Value)
			}
		}
	}
}

func TestAppendedPathsKeepTheImagesValueAndStayText(t *testing.T) {
	const directory = "/opt/a b/`id`;'\"*"
	result := mustRender(t, "driver: {managed: false}, exporter: {appendPath: [/extra], appendLibraryPath: ["+strconv.Quote(directory)+"], "+
		"commandSpec: {command: [printenv, PATH, LD_LIBRARY_PATH]}}")
	main := onlyContainer(t, byID(result)["DaemonSet npu-exporter/npu-exporter"])
	for _, image := range []struct{ env, want string }{
		{"LD_LIBRARY_PATH=/driver/lib64", "/driver/lib64:" + directory},
		{"UNRELATED=1", directory},
	} {
		command := exec.Command(main.Command[0], slices.Concat(main.Command[1:], main.Args)...)
		command.Env = []string{"PATH=/usr/bin:/bin", image.env}
		for _, variable := range main.Env {
			command.Env = append(command.Env, variable.Name+"="+variable.Value)
		}
		if out, err := command.CombinedOutput(); err != nil || string(out) != "/usr/bin:/bin:/extra\n"+image.want+"\n" {
			t.Errorf("with %s the program saw %q (%v)", image.env, out, err)
		}
	}
}

func TestALogFileThatAScriptWouldReadAsSyntaxIsRefused(t *testing.T) {
	const spec = header + "spec: {driver: {managed: false}, nodeD: {logRotate: {logFile: '/logs/a; reboot'}, " +
		"commandSpec: {args: ['noded -logFile="
	pasted := renderText(spec + "$(NPU_OPERATOR_LOG_FILE)']}}}")
	if !strings.Contains(findingsText(pasted), "error InvalidValue: spec.nodeD.logRotate.logFile") {
		t.Errorf("pasting the name into the script is accepted:\n%s", findingsText(pasted))
	}
	if quoted := renderText(spec + `"$NPU_OPERATOR_LOG_FILE"']}}}`); strings.Contains(findingsText(quoted), "spec.nodeD") {
		t.Errorf("the advised form draws a finding:\n%s", findingsText(quoted))
	}
}

// The script runs in a real shell, with a folder for /dev and a sleep that waits for the test.
func TestNodeProgramsWaitUntilTheDriverHasMadeItsDevices(t *testing.T) {
	objects := byID(mustRender(t, "driver: {managed: false}"))
	for _, name := range []string{"kube-system/ascend-device-plugin", "mindx-dl/noded", "npu-exporter/npu-exporter"} {
		wait, dev := containerOf(t, objects["DaemonSet "+name], "wait-for-driver"), t.TempDir()
		script := strings.ReplaceAll(wait.Args[0], wait.VolumeMounts[0].MountPath, dev)
		command := exec.Command(wait.Command[0], wait.Command[1], "sleep() { read -r _; }\n"+script)
		wake, _ := command.StdinPipe()
		out, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = command.Process.Kill() })
		lines := bufio.NewScanner(out)
		for _, device := range []string{"davinci_manager", "davinci4"} {
			if !lines.Scan() {
				t.Fatalf("%s went on without %s", name, device)
			}
			if err := os.WriteFile(filepath.Join(dev, device), nil, 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := wake.Write([]byte("\n")); err != nil {
				t.Fatal(err)
			}
		}
		if lines.Scan() || command.Wait() != nil {
			t.Errorf("%s did not go on with the devices there", name)
		}
	}
}
