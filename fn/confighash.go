package fn

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/node"
)

// hashConfiguration makes a component's pods restart when its ConfigMaps change.
// Some read theirs through the API, so the component decides and not the mounts.
// The agent reloads its own.
func hashConfiguration(objects []object.Object) {
	contents := map[string][]byte{}
	for _, configMap := range object.All[*corev1.ConfigMap](objects) {
		component := configMap.Labels[node.LabelComponent]
		for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
			contents[component] = fmt.Appendf(contents[component], "%q %q %q\n", configMap.Name, key, configMap.Data[key])
		}
		for _, key := range slices.Sorted(maps.Keys(configMap.BinaryData)) {
			contents[component] = fmt.Appendf(contents[component], "%q %q %q\n", configMap.Name, key, configMap.BinaryData[key])
		}
	}
	delete(contents, string(node.Agent))
	for _, o := range objects {
		template, _ := object.Template(o)
		if content, reads := contents[o.GetLabels()[node.LabelComponent]]; reads && template != nil {
			object.Annotate(template, node.AnnotationConfigHash, object.Hash(content))
		}
	}
}
