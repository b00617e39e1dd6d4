package components

import (
	"path"
	"strconv"

	nodev1 "k8s.io/api/node/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

var ociRuntime = build.Row{
	Name: catalog.OCIRuntime, Base: "runtime",
	Section: func(s *policy.Spec) build.Section {
		whole := s.OCIRuntime
		whole.ExistingClass = ""
		section := build.WorkloadSection(whole, whole.Workload,
			build.InitImage{Container: payloadContainer, Field: "initRuntimeImageSpec", Spec: whole.InitRuntimeImageSpec},
			build.InitImage{Container: "config", Field: "initConfigImageSpec", Spec: whole.InitConfigImageSpec},
		)
		section.Flags = whole.Flags
		return section
	},
	Workloads: installer("ascend-runtime", release.SetupRuntime, configureRuntime),
	Check:     checkRuntimePods,
}

func configureRuntime(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings, host, handler := in.Spec.OCIRuntime, in.Spec.Host, in.Spec.Operator.RuntimeClass
	class := object.Find[*nodev1.RuntimeClass](draft.Objects())
	class.Name, class.Handler = handler, handler
	draft.SetFlag("handler", handler)
	if handler == "runc" {
		found.Put(finding.New(finding.InvalidValue, in.AtTop("operator.runtimeClass"),
			"runc is containerd's own handler, which the installer never replaces").
			WithFix("Choose another name. To run every pod under the Ascend runtime, set ociRuntime.default."))
	}
	draft.SetFlagFor("default", "default", strconv.FormatBool(*settings.Default))
	draft.SetFlagFor("restart", "restart", settings.Restart)
	draft.SetFlagFor("interval", "interval", strconv.Itoa(int(*settings.Interval))+"s")
	if host.RuntimeConfig != "" {
		draft.SetFlag("config-file", host.RuntimeConfig)
	}
	if host.RuntimeEndpoint != "" {
		draft.SetFlag("endpoint", host.RuntimeEndpoint)
	}
	if path.Clean(host.DriverPath) != ascend.DriverDir {
		found.Put(finding.New(finding.DriverNotMounted, in.AtTop("host.driverPath"),
			"the runtime gives jobs the driver's files from %s only, so they get none from %s", ascend.DriverDir, host.DriverPath))
	}
	if engineOf(host).mode != modeContainerd {
		found.Put(finding.New(finding.MissingDependency, in.AtTop("host.runtimeEndpoint"),
			"the runtime's installer supports only containerd, and will leave these nodes alone").
			WithFix("Install the Ascend runtime yourself, and set ociRuntime.managed to false for them."))
	}
}
