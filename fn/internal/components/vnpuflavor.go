package components

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/schedconf"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file holds how Volcano's flavor vnpu differs from MindCluster's.

// Where the default images of each flavor are.
const (
	vnpuImages        = "cr.openfuyao.cn/openfuyao/vnpu/"
	mindClusterImages = "hub.oepkgs.net/openfuyao/ascendhub/"
)

// vnpuUser owns the programs in vNPU's images.
const vnpuUser int64 = 1000

// templatesAnnotation restarts the scheduler when the templates change, which it reads only when it starts.
const templatesAnnotation = "npu.openfuyao.com/vnpu-templates-hash"

func isVNPUFlavor(s *policy.Spec) bool        { return s.Volcano.Flavor == policy.FlavorVNPU }
func isMindClusterFlavor(s *policy.Spec) bool { return s.Volcano.Flavor == policy.FlavorMindCluster }

// vnpuBuildOf is the DefaultImage of one of Volcano's programs.
func vnpuBuildOf(program string) func(build.Input) string {
	return func(in build.Input) string {
		if !isVNPUFlavor(in.Spec) {
			return ""
		}
		return vnpuImages + program + ":latest"
	}
}

func isIn(images string, spec policy.Image) bool {
	return strings.HasPrefix(path.Join(spec.Registry, spec.Repository), images+"vc-")
}

// namesOtherFlavor follows the operator, whose chart leaves MindCluster's images in a policy of flavor vnpu.
func namesOtherFlavor(spec *policy.Spec, image policy.Image) bool {
	return isVNPUFlavor(spec) && isIn(mindClusterImages, image)
}

func checkFlavorOfImages(stack build.View, found *finding.Collector) {
	for _, section := range []struct {
		name  catalog.Name
		image policy.Image
	}{{catalog.VCScheduler, stack.Spec.VCScheduler.ImageSpec}, {catalog.VCController, stack.Spec.VCController.ImageSpec}} {
		switch at := field.NewPath("spec", string(section.name), "imageSpec"); {
		case !stack.Has(section.name):
		case namesOtherFlavor(stack.Spec, section.image):
			found.Add(finding.NoEffect, at, "has no effect: under flavor vnpu, MindCluster's default image gives way to vNPU's")
		case isMindClusterFlavor(stack.Spec) && isIn(vnpuImages, section.image):
			found.Put(finding.New(finding.CannotWork, at, "this is vNPU's Volcano, and it is set up as MindCluster's").
				WithFix("Set volcano.flavor to vnpu, or remove the image."))
		}
	}
}

func setVNPUSchedulerConfig(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings := in.Spec.VCScheduler
	draft.DropObjects(object.Find[*corev1.ConfigMap](draft.Objects()).Name)
	configMap := object.Find[*corev1.ConfigMap](draft.Include("volcano-scheduler-vnpu"))
	if strings.TrimSpace(settings.SchedulerConfigMap) != "" {
		configMap.Data[schedconf.Key] = settings.SchedulerConfigMap
	}
	if templates := in.Spec.VNPU.VirtualTemplateConfig; templates != "" && in.Stack.Has(catalog.VNPUDevicePlugin) {
		object.Annotate(draft.Template, templatesAnnotation, object.Hash([]byte(templates)))
	}
	const forMindCluster = "has no effect: it is for MindCluster's NPU plugin, which flavor vnpu lacks"
	if len(settings.Arguments) > 0 {
		found.Add(finding.NoEffect, in.At("arguments"), forMindCluster)
	}
	if settings.PluginName != "" {
		found.Add(finding.NoEffect, in.At("pluginName"), forMindCluster)
	}
}

func checkVNPUPluginListed(config *schedconf.Config, at *field.Path, found *finding.Collector) {
	if !config.Lists(ascend.VNPUSchedulerPlugin) {
		found.Put(finding.New(finding.WiredSetting, at, "no tier lists %s, so the scheduler would book no vNPUs", ascend.VNPUSchedulerPlugin).
			WithFix("Add `- name: %s` to the first tier, or remove schedulerConfigMap to get the default.", ascend.VNPUSchedulerPlugin))
	}
}
