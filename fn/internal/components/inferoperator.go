package components

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var inferCRDs = build.CRDs{Base: "crds/infer"}

var inferOperator = build.Row{
	Name: catalog.InferOperator, Base: "infer-operator",
	Section: func(s *policy.Spec) build.Section { return build.ExtraSection(s.InferOperator) },
	// It looks for Volcano's PodGroup once, at start.
	Needs: build.Needs{CRDs: []*build.CRDs{&inferCRDs, &volcanoCRDs}},
	Workloads: []build.Workload{{
		Container: "manager", Dialect: build.FlagsOf(release.InferOperator), Health: controllerHealth(11254),
		Variants: []build.Variant{{MindCluster: release.From("26.1.0"), Edit: runInferOperatorAsRoot}},
		Configure: func(in build.Input, draft *build.Draft, _ *finding.Collector) {
			mergeConfig(draft, in.Spec.InferOperator.Config)
		},
	}},
	Check: checkInferConfig,
}

// runInferOperatorAsRoot follows the image, in which only root may run the program.
func runInferOperatorAsRoot(_ build.Input, draft *build.Draft) {
	pod := draft.Pod.SecurityContext
	pod.RunAsNonRoot, pod.RunAsUser, pod.RunAsGroup = nil, new(int64(0)), new(int64(0))
	draft.Container(ownerContainer).Args = []string{"0:0"}
}

// mergeConfig lays a section's config over the component's ConfigMap.
func mergeConfig(draft *build.Draft, config map[string]string) {
	configMap := object.Find[*corev1.ConfigMap](draft.Objects())
	configMap.Data = object.Merge(configMap.Data, config)
}

func checkInferConfig(stack build.View, found *finding.Collector) {
	const key = "fault_handling"
	configMap := build.Copy[*corev1.ConfigMap](stack, catalog.InferOperator)
	if configMap == nil {
		return
	}
	if value, set := configMap.Data[key]; set && value != "true" && value != "false" {
		at := stack.ClusterWide(catalog.InferOperator).At("config[" + key + "]")
		found.Put(finding.New(finding.InvalidValue, at, "%s is %q", key, value).WithFix(`Write "true" or "false".`))
	}
}
