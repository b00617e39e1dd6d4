package fn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestSettingsThatWouldFailSilentlyOnANodeDrawAFinding(t *testing.T) {
	t.Parallel()
	const (
		k0s      = "host: {runtimeEndpoint: 'unix:///run/k0s/containerd.sock'}, "
		onK0s    = "commandSpec: {args: ['npu-exporter -ip=0.0.0.0 -containerMode=containerd -endpoint=/run/k0s/containerd.sock']}"
		k0sMount = "volumeSpec: {volumes: [{name: k, hostPath: {path: /run/k0s}}], volumeMounts: [{name: k, mountPath: /run/k0s}]}"
		stock    = "/vc-scheduler --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf --plugins-dir=plugins"
	)
	for _, c := range []struct{ name, spec, want string }{
		{
			"a log in the host's /tmp",
			"devicePlugin: {logRotate: {logFile: /tmp/plugin.log}}",
			"spec.devicePlugin.logRotate.logFile: mounting a log directory at /tmp would hide",
		},
		{
			"the same through a flag",
			"nodeD: {flags: {logFile: /dev/noded.log}}",
			"spec.nodeD.flags[logFile]: mounting a log directory at /dev would hide",
		},
		{"a log in the pod's own /tmp", "vcscheduler: {flags: {log_file: /tmp/scheduler.log, logtostderr: 'false'}}", ""},
		{"a log file that klog ignores", "vcscheduler: {flags: {log_file: /tmp/scheduler.log}}", "while logtostderr is true"},
		{
			"a volume of the operator's",
			"devicePlugin: {volumeSpec: {volumes: [{name: hiai-driver, hostPath: {path: /opt/driver}}]}}",
			`nothing mounts the volume "hiai-driver"`,
		},
		{"a volume of ours", "devicePlugin: {volumeSpec: {volumes: [{name: driver, hostPath: {path: /opt/driver}}]}}", ""},
		{"a mount of the operator's volume", "nodeD: {volumeSpec: {volumeMounts: [{name: log-path, mountPath: /logs}]}}", "log, driver, dev"},
		{"a scheduler without its file", "vcscheduler: {commandSpec: {args: [--plugins-dir=/plugins]}}", "without --scheduler-conf"},
		{
			"a scheduler without its plugins",
			"vcscheduler: {commandSpec: {args: [--scheduler-conf=/volcano.scheduler/volcano-scheduler.conf]}}",
			"without --plugins-dir",
		},
		{"the vendor's scheduler script", "vcscheduler: {commandSpec: {args: ['umask 027; " + stock + "']}}", ""},
		{
			"a socket that is not in the pod",
			k0s + "exporter: {" + onK0s + "}",
			"the container has the engine's socket at /run/containerd/containerd.sock",
		},
		{"a socket that the policy mounts", k0s + "exporter: {" + onK0s + ", " + k0sMount + "}", ""},
		{"a socket under its other name", "exporter: {flags: {endpoint: 'unix:///var/run/containerd/containerd.sock'}}", ""},
		{"a script that adds a user", "clusterd: {commandSpec: {args: ['useradd -u 9000 hwMindX && clusterd']}}", "useradd fails"},
		{"hosts whose /user paths have moved", "ociRuntime: {managed: false}", "/user/mindx-dl/ranktable"},
	} {
		const quiet = "driver: {managed: false}, rscontroller: {managed: false}, ignoreWarnings: [AgentImage], "
		got := findingsText(renderText(header + "spec: {" + quiet + c.spec + "}"))
		unwanted := c.want == "" && got != ""
		if unwanted || !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q, got:\n%s", c.name, c.want, got)
		}
	}
}

func TestALogInAnotherDirectoryLandsInTheComponentsOwn(t *testing.T) {
	t.Parallel()
	const scheduler, controllers = "Deployment volcano-system/volcano-scheduler", "Deployment volcano-system/volcano-controllers"
	for _, c := range []struct{ spec, workload, directory string }{
		{"vcscheduler: {flags: {log_file: /var/log/volcano/scheduler.log, logtostderr: 'false'}}", scheduler, "/var/log/volcano"},
		{"vccontroller: {commandSpec: {args: ['/vc-controller-manager --logtostderr=false --log_dir=/logs']}}", controllers, "/logs"},
		{"vccontroller: {flags: {logtostderr: 'false'}}", controllers, "/tmp"},
		{"exporter: {logRotate: {logFile: /tmp/logs/exporter.log}}", "DaemonSet npu-exporter/npu-exporter", "/tmp/logs"},
	} {
		mounts := onlyContainer(t, byID(mustRender(t, "driver: {managed: false}, "+c.spec))[c.workload]).VolumeMounts
		if !slices.ContainsFunc(mounts, func(m corev1.VolumeMount) bool { return m.Name == "log" && m.MountPath == c.directory }) {
			t.Errorf("%s: the log volume is not at %s: %v", c.spec, c.directory, mounts)
		}
	}
}

func TestAPoolsRepositoryInheritsTheRegistryOnlyIfItNamesNone(t *testing.T) {
	t.Parallel()
	for repository, want := range map[string]string{
		"team/noded":                 "a.example.com/team/noded:v7.3.0",
		"b.example.com/team/noded":   "b.example.com/team/noded:v7.3.0",
		"localhost:5000/team/noded":  "localhost:5000/team/noded:v7.3.0",
		"b.example.com/noded:v7.3.1": "b.example.com/noded:v7.3.1",
	} {
		result := mustRender(t, "driver: {managed: false}, nodeD: {imageSpec: {registry: a.example.com, repository: noded, tag: v7.3.0}}, "+
			"pools: [{name: a, chip: 910B, nodeD: {imageSpec: {repository: '"+repository+"'}}}]")
		if got := onlyContainer(t, byID(result)["DaemonSet mindx-dl/noded-a"]).Image; got != want {
			t.Errorf("%s: got %s, want %s", repository, got, want)
		}
	}
}

func TestPatchesCannotGrowAnObjectWithoutBound(t *testing.T) {
	t.Parallel()
	const (
		target  = "{target: {kind: CustomResourceDefinition, name: commands.*}, "
		doubles = target + "patch: '[{op: copy, from: /spec, path: /spec/copy%d}]'}, "
	)
	patches := target + "patch: '[{op: add, path: /spec/seed, value: " + strings.Repeat("x", 100_000) + "}]'}, "
	for i := range 4 {
		patches += fmt.Sprintf(doubles, i)
	}
	got := findingsText(renderText(header + "spec: {driver: {managed: false}, patches: [" + patches + "]}"))
	if !strings.Contains(got, "PatchFailed") || !strings.Contains(got, "larger than 1 MiB") {
		t.Errorf("want the patch that passes the limit refused, got:\n%s", got)
	}
}
