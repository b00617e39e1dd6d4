package component

import (
	"cmp"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// payloadContainer is the init container that runs in the image that holds what is installed.
const payloadContainer = "payload"

// Driver is what the driver pods of one pool install, and from where.
type Driver struct {
	Pool string `json:"pool"`
	// Chip is empty if the pool does not say.
	Chip    node.Chip `json:"chip,omitempty"`
	Version string    `json:"version"`
	// Source is auto or local.
	Source string `json:"source"`
	// HostDirectory is where the packages are looked for on each node.
	HostDirectory string                 `json:"hostDirectory"`
	Packages      []policy.DriverPackage `json:"packages,omitempty"`
}

var driver = component{
	name: node.Driver, base: "driver", container: "npu-driver",
	section: func(s *policy.Spec) section {
		return section{
			whole: reflect.ValueOf(s.Driver), Workload: s.Driver.Workload, log: &s.Driver.LogRotate,
			initImages: []initImage{{payloadContainer, "initImageSpec", s.Driver.InitImageSpec}},
		}
	},
	perPool: true, alone: true,
	shape: shapeDriver, follow: followInstaller,
	describe: func(b *build, p *node.Pool) {
		p.DriverVersion = pool.DriverVersion(b.spec.Driver)
		installs := Driver{Pool: p.Name, Chip: p.Chip, Version: p.DriverVersion, Source: driverSource(b.spec), Packages: b.spec.Driver.Packages}
		if i := slices.IndexFunc(b.Main.Env, func(v corev1.EnvVar) bool { return v.Name == "HOST_DRIVER_SOURCE_PATH" }); i >= 0 {
			installs.HostDirectory = b.Main.Env[i].Value
		}
		b.stack.Drivers = append(b.stack.Drivers, installs)
	},
}

func driverSource(spec *policy.Spec) string {
	if spec.Images.Mirror != "" {
		return cmp.Or(spec.Driver.Source, "local")
	}
	return cmp.Or(spec.Driver.Source, "auto")
}

func shapeDriver(b *build) {
	settings := b.spec.Driver
	version := pool.DriverVersion(settings)
	i := slices.IndexFunc(settings.Env, func(v corev1.EnvVar) bool { return v.Name == pool.DriverVersionVariable })
	switch {
	case version == "" && i >= 0 && settings.Env[i].ValueFrom != nil:
		// Known only in the cluster, so the agent reports no desired version.
	case version == "":
		b.found.Add(finding.DriverVersion, b.at("version"), "the driver of pool %q is managed, and neither version nor %s in env is set", b.pool.Name, pool.DriverVersionVariable)
	case i >= 0 && settings.Env[i].Value != version:
		b.found.Put(finding.New(finding.DriverVersion, b.at("version"), "version is %q, but %s in env is %q", version, pool.DriverVersionVariable, settings.Env[i].Value).
			WithFix("Keep one of the two."))
	case strings.ContainsFunc(version, func(r rune) bool { return !strings.ContainsRune("._-", r) && !isAlphanumeric(r) }):
		b.found.Add(finding.InvalidValue, b.at("version"), "%q is not a version such as 25.5.0 or 24.1.RC3", version)
	}
	transform.SetEnv(b.Main, transform.Text(pool.DriverVersionVariable, version))

	b.flag("source", driverSource(b.spec))
	if settings.Source != "" {
		b.settingFlags["source"] = settingFlag{"source", settings.Source}
	}
	b.flag("driver-path", path.Clean(b.spec.Host.DriverPath))
	for _, p := range settings.Packages {
		data, _ := json.Marshal(p) // A struct of strings cannot fail.
		b.RepeatFlag("package", cmdline.Escape(string(data)))
		b.settingFlags["package"] = settingFlag{"packages", string(data)}
	}
}

func isAlphanumeric(r rune) bool {
	return r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
}

var ociRuntime = component{
	name: node.OCIRuntime, base: "runtime", container: "ascend-runtime",
	section: func(s *policy.Spec) section {
		whole := s.OCIRuntime
		whole.ExistingClass = ""
		return section{whole: reflect.ValueOf(whole), Workload: whole.Workload, initImages: []initImage{
			{payloadContainer, "initRuntimeImageSpec", whole.InitRuntimeImageSpec},
			{"config", "initConfigImageSpec", whole.InitConfigImageSpec},
		}}
	},
	perPool: true, alone: true,
	shape: shapeRuntime, follow: followInstaller,
}

func shapeRuntime(b *build) {
	settings, host, handler := b.spec.OCIRuntime, b.spec.Host, b.spec.Operator.RuntimeClass
	class := object.Find[*nodev1.RuntimeClass](b.objects)
	class.Name, class.Handler = handler, handler
	b.flag("handler", handler)
	if handler == "runc" {
		b.found.Put(finding.New(finding.InvalidValue, b.within("operator.runtimeClass"), "runc is containerd's own handler, which the installer never replaces").
			WithFix("Choose another name. To run every pod under the Ascend runtime, set ociRuntime.default."))
	}
	b.flagFor("default", "default", strconv.FormatBool(*settings.Default))
	b.flagFor("restart", "restart", settings.Restart)
	b.flagFor("interval", "interval", strconv.Itoa(int(*settings.Interval))+"s")
	if host.RuntimeConfig != "" {
		b.flag("config-file", host.RuntimeConfig)
	}
	if host.RuntimeEndpoint != "" {
		b.flag("endpoint", host.RuntimeEndpoint)
	}
	if engineOf(host).mode != modeContainerd {
		b.found.Put(finding.New(finding.MissingDependency, b.within("host.runtimeEndpoint"), "the runtime's installer supports only containerd, and will leave these nodes alone").
			WithFix("Install the Ascend runtime yourself, and set ociRuntime.managed to false for them."))
	}
}

var mindIOTFT = component{
	name: node.MindIOTFT, base: "mindio-tft", container: "mindio-tft",
	section: func(s *policy.Spec) section {
		return section{whole: reflect.ValueOf(s.MindIOTFT), Workload: s.MindIOTFT}
	},
	perPool: true, alone: true,
	follow: followInstaller,
}

var mindIOACP = component{
	name: node.MindIOACP, base: "mindio-acp", container: "mindio-acp",
	section: func(s *policy.Spec) section {
		return section{whole: reflect.ValueOf(s.MindIOACP), Workload: s.MindIOACP.Workload}
	},
	perPool: true, alone: true,
	shape: func(b *build) {
		if version := b.spec.MindIOACP.Version; version != "" {
			b.flagFor("version", "version", version)
		}
	},
	follow: followInstaller,
}

// followInstaller adapts a pod whose commandSpec has replaced our command line.
func followInstaller(b *build) {
	if !b.settings.CommandSpec.IsSet() {
		return
	}
	if b.Main.Command[0] == b.baseCommand {
		// The probe reads the status file, and would never pass without one.
		if !strings.Contains(strings.Join(slices.Concat(b.Main.Command, b.Main.Args), " "), "--status-file") {
			b.Main.ReadinessProbe = nil
		}
		return
	}
	// openFuyao's scripts copy their files to /mnt/opt, and then enter the host's namespaces.
	b.MountHost(transform.HostPath{Name: "host-opt", Path: "/opt", Type: corev1.HostPathDirectoryOrCreate, At: "/mnt/opt"})
	b.Pod.HostPID = true
	b.Main.SecurityContext = &corev1.SecurityContext{Privileged: new(true)}
}
