package components

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/internal/catalog"
)

// checkUnused reports the fields outside a section's own that nothing rendered reads.
func checkUnused(stack build.View, found *finding.Collector) {
	spec, top := stack.Spec, field.NewPath("spec")
	reportIf := func(unused bool, at *field.Path, why string) {
		if unused {
			found.Add(finding.NoEffect, at, "has no effect: %s", why)
		}
	}
	const (
		noVolcano       = "Volcano is not rendered"
		noInstaller     = "only the runtime's installer reads it, and ociRuntime is not managed"
		forUsersRuntime = "it is for a managed device plugin on an unmanaged runtime"
	)
	if !stack.Has(catalog.VCScheduler) && !stack.Has(catalog.VCController) && !stack.Has(catalog.VolcanoAdmission) {
		reportIf(spec.Volcano.RunAsUser != nil, top.Child("volcano", "runAsUser"), noVolcano)
		reportIf(spec.Volcano.RunAsGroup != nil, top.Child("volcano", "runAsGroup"), noVolcano)
	}
	if !stack.Has(catalog.OCIRuntime) {
		reportIf(spec.Operator.RuntimeClass != "ascend", top.Child("operator", "runtimeClass"),
			"no runtime is managed; ociRuntime.existingClass names a class that the cluster has")
		reportIf(spec.Host.RuntimeConfig != "", top.Child("host", "runtimeConfig"), noInstaller)
	}

	// The RDMA plugin comes from a release that has such tags, whatever the policy's is.
	hasTagSuffix := release.HasTagSuffix.Has(stack.Release) || stack.Has(catalog.RDMADevicePlugin)
	reportIf(spec.Images.OS != "" && !hasTagSuffix, top.Child("images", "os"),
		"the tags of "+stack.Release.String()+" name no base system")

	classInherited := false
	for _, p := range stack.Pools {
		runtimeManaged := p.Spec.OCIRuntime.IsManaged()
		readsClass, setsClass := !runtimeManaged && p.Spec.DevicePlugin.IsManaged(), p.OCIRuntime.ExistingClass != ""
		if readsClass && !setsClass {
			classInherited = true
		}
		if p.Path != nil {
			reportIf(p.Host.RuntimeConfig != "" && !runtimeManaged, p.Path.Child("host", "runtimeConfig"), noInstaller)
			reportIf(setsClass && !readsClass, p.Path.Child("ociRuntime", "existingClass"), forUsersRuntime)
		}
	}
	reportIf(spec.OCIRuntime.ExistingClass != "" && !classInherited, top.Child("ociRuntime", "existingClass"), forUsersRuntime)
}
