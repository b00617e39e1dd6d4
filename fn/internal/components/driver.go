package components

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var driver = build.Row{
	Name: catalog.Driver, Base: "driver",
	Section: func(s *policy.Spec) build.Section {
		section := build.WorkloadSection(s.Driver, s.Driver.Workload, initImage(payloadContainer, s.Driver.InitImageSpec))
		section.Flags, section.Log = s.Driver.Flags, &s.Driver.LogRotate
		return section
	},
	Workloads: installer("npu-driver", release.SetupDriver, configureDriver),
	Check:     checkDriverPods,
}

// Driver is what the driver pods of one pool install, and from where.
type Driver struct {
	Pool string `json:"pool"`
	// Chip is empty if the pool does not say.
	Chip    node.Chip `json:"chip,omitempty"`
	Version string    `json:"version"`
	// Source is auto, local or packages.
	Source string `json:"source"`
	// HostDirectory is where the packages are looked for on each node.
	HostDirectory string                 `json:"hostDirectory"`
	Packages      []policy.DriverPackage `json:"packages,omitempty"`
}

// Drivers says what each pool with a managed driver installs.
func Drivers(stack build.View) []Driver {
	var drivers []Driver
	for _, built := range stack.All(catalog.Driver) {
		drivers = append(drivers, Driver{
			Pool: built.Pool.Name, Chip: built.Pool.Chip, Version: pool.DriverVersion(built.Spec.Driver), Source: driverSource(built.Spec),
			HostDirectory: built.Env(ascend.DriverSourceVariable), Packages: built.Spec.Driver.Packages,
		})
	}
	return drivers
}

func driverSource(spec *policy.Spec) string {
	if spec.Images.Mirror != "" {
		return cmp.Or(spec.Driver.Source, "local")
	}
	return cmp.Or(spec.Driver.Source, "auto")
}

func configureDriver(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings := in.Spec.Driver
	checkDriverVersion(in, found)
	transform.SetEnv(draft.Main, transform.Text(ascend.DriverVersionVariable, pool.DriverVersion(settings)))

	draft.SetFlag("source", driverSource(in.Spec))
	if settings.Source != "" {
		draft.NoteFlagFor("source", "source", settings.Source)
	}
	if localByDefault := settings.Source == "" && in.Spec.Images.Mirror != ""; localByDefault && len(settings.Packages) > 0 {
		note := finding.New(finding.NoEffect, in.At("packages"), "with images.mirror, nothing is downloaded from these URLs").
			WithFix("Set driver.source to packages, or to local if the files are on the nodes.")
		note.Severity = finding.Info // The checksums still apply to the files on the nodes.
		found.Put(note)
	}
	draft.SetFlag("driver-path", path.Clean(in.Spec.Host.DriverPath))
	for _, p := range settings.Packages {
		data, _ := json.Marshal(p) // A struct of strings cannot fail.
		draft.RepeatFlag("package", cmdline.Escape(string(data)))
		draft.NoteFlagFor("packages", "package", string(data))
	}
}

var driverVersionSyntax = regexp.MustCompile(`^[0-9A-Za-z._-]+$`)

func checkDriverVersion(in build.Input, found *finding.Collector) {
	const variable = ascend.DriverVersionVariable
	settings, at := in.Spec.Driver, in.At("version")
	version := pool.DriverVersion(settings)
	i := slices.IndexFunc(settings.Env, func(v corev1.EnvVar) bool { return v.Name == variable })
	inEnv := i >= 0
	switch {
	case version == "" && inEnv && settings.Env[i].ValueFrom != nil:
		// Known only in the cluster, so the agent reports no desired version.
	case version == "":
		found.Add(finding.DriverVersion, at, "the driver of pool %q is managed, and neither version nor %s in env is set", in.Pool.Name, variable)
	case inEnv && settings.Env[i].Value != version:
		found.Put(finding.New(finding.DriverVersion, at, "version is %q, but %s in env is %q", version, variable, settings.Env[i].Value).
			WithFix("Keep one of the two."))
	case !driverVersionSyntax.MatchString(version):
		found.Add(finding.InvalidValue, at, "%q is not a version such as 25.5.0 or 24.1.RC3", version)
	}
}

// checkDriverPods makes sure that each installer agrees with the agent, and waits for its own node's approval.
func checkDriverPods(stack build.View, found *finding.Collector) {
	for _, installer := range stack.All(catalog.Driver) {
		if !installer.Line.WasRead() {
			continue
		}
		driverPath := path.Clean(installer.Spec.Host.DriverPath)
		installer.Line.Expect("driver-path", driverPath, "host.driverPath is "+driverPath, found)
		version, want := installer.Env(ascend.DriverVersionVariable), pool.DriverVersion(installer.Spec.Driver)
		if stack.IsPatched() && version != want {
			found.Put(finding.New(finding.WiredSetting, installer.At("version"), "pool %q installs driver %q, and its agents expect %q",
				installer.Pool.Name, version, want).WithFix("Set driver.version."))
		}
		checkOwnApproval(installer, node.AnnotationApprovedDriver, found)
	}
}
