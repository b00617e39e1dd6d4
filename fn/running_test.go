package fn_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

func TestAScriptIsReadAsFlagsOnlyIfTheyStartTheProgramAlike(t *testing.T) {
	env := []corev1.EnvVar{{Name: "LEVEL", Value: "1"}, {Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{}}}
	for script, want := range map[string]string{
		"umask 027; mkdir -p /logs && exec npu-exporter -port 9100 -odd 2>&1": "[{port 9100} {odd true}]",
		`npu-exporter -logLevel=$(LEVEL) -ip="$POD_IP" -logFile='/a$$(b)'`:    "[{logLevel 1} {ip $(POD_IP)} {logFile /a$$(b)}]",
		"npu-exporter -ip=$(hostname)":                                        "known only at run time",
		"npu-exporter -ip=$FROM_THE_IMAGE":                                    "known only at run time",
		"GODEBUG=x npu-exporter":                                              "does more than start the program",
		"export A=b; npu-exporter":                                            "does more than start the program",
		"export A; npu-exporter":                                              "does more than start the program",
		"sleep 30; npu-exporter":                                              "does more than start the program",
		"npu-exporter >> /logs/out":                                           "does more than start the program",
	} {
		invocation, err := fn.InvocationOf(node.Exporter, corev1.Container{Command: []string{"sh", "-c", script}, Env: env})
		got := fmt.Sprint(invocation.Flags)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s:\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestADowngradeIsOfMindClusterOrOfVolcano(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     bool
	}{
		{"v26.1.0-ubuntu22.04", "v7.3.0", true},
		{"v7.3.0", "v7.3.RC1", true},
		{"v1.12.0-v7.3.0", "v1.9.0-v26.1.0", true},
		{"v1.9.0", "v1.9.0-v6.0.0", false},
		{"v7.3.0", "v26.1.0", false},
		{"latest", "v6.0.0", false},
	} {
		if got := fn.IsDowngrade(c.from, c.to); got != c.want {
			t.Errorf("from %s to %s: got %t", c.from, c.to, got)
		}
	}
}
