package fn

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

var testsPath = field.NewPath("spec", "tests", "pytorch")

// testImages are the images of `kubectl npu test`, which no rendered pod has.
type testImages map[node.Chip]*string

// resolveTestImages leaves out an entry that it reports.
func resolveTestImages(settings policy.Tests, found *finding.Collector) testImages {
	images := testImages{}
	for i, entry := range settings.PyTorch {
		at := testsPath.Index(i)
		reference := cmp.Or(entry.Image, entry.Chip.TorchImage())
		switch err := image.Check(reference); {
		case entry.Chip.Resource() == "": // The decoder has reported it.
		case images[entry.Chip] != nil:
			found.Put(finding.New(finding.InvalidValue, at.Child("chip"), "the %s is listed twice", entry.Chip).WithFix("Keep one of the two."))
		case reference == "":
			found.Put(finding.New(finding.InvalidImage, at, "the vendor publishes no PyTorch image for the %s", entry.Chip).
				WithFix("Set image to one of your own."))
		case err != nil:
			found.Add(finding.InvalidImage, at.Child("image"), "%v", err)
		default:
			images[entry.Chip] = &reference
		}
	}
	return images
}

// references lists the images in a fixed order, for image.Rewrite to change.
func (t testImages) references() (all []*string) {
	for _, chip := range node.Chips() {
		if t[chip] != nil {
			all = append(all, t[chip])
		}
	}
	return all
}

// publish puts the images in the agent's ConfigMap, where no node or tenant can write.
func (t testImages) publish(objects []object.Object, found *finding.Collector) (tests node.Tests) {
	if len(t) == 0 {
		return tests
	}
	tests.PyTorch = map[node.Chip]string{}
	for chip, reference := range t {
		tests.PyTorch[chip] = *reference
	}
	text, err := object.Marshal(tests)
	if err != nil {
		found.Add(finding.InvalidValue, testsPath, "the images cannot be written: %v", err)
	}
	for _, configMap := range object.All[*corev1.ConfigMap](objects) {
		if configMap.Name == node.ConfigMapName && ownerOf(configMap).component == catalog.Agent {
			configMap.Data = object.Merge(configMap.Data, map[string]string{node.TestsKey: string(text)})
			return tests
		}
	}
	found.Put(finding.New(finding.NoEffect, testsPath, "only lists the images: without the agent's ConfigMap, the cluster does not hold them").
		WithFix("Give kubectl npu test the image with --image, or set agent.managed to true."))
	return tests
}
