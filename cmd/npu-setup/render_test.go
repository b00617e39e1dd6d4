package main

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// render takes the lines of a policy's spec.
func render(spec string) fn.Result {
	if !strings.Contains(spec, "driver: ") {
		spec += "\ndriver: {version: " + desired + "}"
	}
	text := "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nmetadata: {name: cluster}\nspec:\n  " +
		strings.ReplaceAll(spec, "\n", "\n  ")
	return fn.Render(policy.Decode("policy.yaml", []byte(text)), nil)
}

// rendered returns a component's pod. Every pod that these tests run comes from here.
func rendered(t *testing.T, component node.Component, spec string) corev1.PodSpec {
	t.Helper()
	result := render(spec)
	i := slices.IndexFunc(result.Objects, func(o fn.Object) bool { return o.Component == component && o.Kind == "DaemonSet" })
	if i < 0 {
		t.Fatalf("no DaemonSet for %s: %v", component, result.Findings)
	}
	var daemonSet appsv1.DaemonSet
	testtool.Must(t, yaml.UnmarshalStrict(result.Objects[i].YAML, &daemonSet))
	return daemonSet.Spec.Template.Spec
}

func TestAVendorsEntryPointGetsWhatItsScriptsNeedAndNoProbe(t *testing.T) {
	t.Parallel()
	for _, component := range []node.Component{node.Driver, node.OCIRuntime, node.MindIOTFT, node.MindIOACP} {
		section := string(component) + ": {commandSpec: {command: [/install.sh], args: [all]}"
		if component == node.Driver {
			section += ", version: " + desired
		}
		pod := rendered(t, component, section+"}")
		main := pod.Containers[0]
		testtool.Equal(t, "the command line", slices.Concat(main.Command, main.Args), []string{"/install.sh", "all"})
		mounted := slices.ContainsFunc(main.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == "/mnt/opt" })
		if !mounted || !pod.HostPID || !*main.SecurityContext.Privileged || main.ReadinessProbe != nil {
			t.Errorf("%s: /mnt/opt %t, hostPID %t, %v, probe %v", component, mounted, pod.HostPID, main.SecurityContext, main.ReadinessProbe)
		}
	}
}

func TestOwnArgumentsKeepTheProbeOnlyWithAStatusFile(t *testing.T) {
	t.Parallel()
	for args, probe := range map[string]bool{"--payload=/wheels": false, "--status-file=/setup/status": true} {
		pod := rendered(t, node.MindIOTFT, "mindiotft: {commandSpec: {args: ["+args+"]}}")
		testtool.Equal(t, "a probe with "+args, pod.Containers[0].ReadinessProbe != nil, probe)
	}
}

func TestWhatTheProgramWouldRefuseIsAnErrorWhenRendering(t *testing.T) {
	t.Parallel()
	for spec, field := range map[string]string{
		"operator: {runtimeClass: runc}": "spec.operator.runtimeClass",
		"host: {driverPath: Ascend}":     "spec.host.driverPath",
		"driver: {version: 25.5.0, " + listed("http://mirror.invalid/a.zip", "") + "}":    "spec.driver.packages[0]",
		"driver: {version: 25.5.0, " + listed("https://mirror.invalid/a.zip", "ab") + "}": "spec.driver.packages[0]",
	} {
		result := render(spec)
		named := slices.ContainsFunc(result.Findings, func(f policy.Finding) bool { return strings.HasPrefix(f.Field, field) })
		if len(result.Objects) > 0 || !named {
			t.Errorf("%s: %d objects, %v", spec, len(result.Objects), result.Findings)
		}
	}
}

func TestLogRotateSetsTheDriversFileAndLevel(t *testing.T) {
	n := startDriver(t, desired)
	n.newPod("logRotate: {logFile: /var/log/npu/d.log, logLevel: warning}")
	n.pass(node.StepReady)
	n.BreakSMI()
	n.pass(node.StepUnhealthy)
	log := n.Read("/var/log/mindx-dl/driver/d.log") // The volume stays on the host where it is.
	testtool.Contains(t, log, "Unhealthy")
	testtool.Equal(t, "lines", strings.Count(log, "\n"), 1)
}
