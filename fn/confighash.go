package fn

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// configOwner is the component that a ConfigMap belongs to, and its pool if it is one pool's own.
type configOwner struct {
	component catalog.Name
	pool      string
}

func ownerOf(o object.Object) configOwner {
	return configOwner{catalog.Name(o.GetLabels()[node.LabelComponent]), o.GetLabels()[node.LabelPool]}
}

// hashConfiguration makes a component's pods restart when its ConfigMaps change, or their
// own pool's. Some read theirs through the API, so the labels decide and not the mounts.
func hashConfiguration(objects []object.Object) {
	contents := map[configOwner][]byte{}
	for _, configMap := range object.All[*corev1.ConfigMap](objects) {
		if configMap.Name == catalog.DashboardName {
			continue // Only Grafana reads it.
		}
		owner := ownerOf(configMap)
		for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
			contents[owner] = fmt.Appendf(contents[owner], "%q %q %q\n", configMap.Name, key, configMap.Data[key])
		}
		for _, key := range slices.Sorted(maps.Keys(configMap.BinaryData)) {
			contents[owner] = fmt.Appendf(contents[owner], "%q %q %q\n", configMap.Name, key, configMap.BinaryData[key])
		}
	}
	for _, o := range objects {
		workload, hasPods := kinds.WorkloadOf(o)
		owner := ownerOf(o)
		if component, _ := catalog.Find(owner.component); !hasPods || component.ReloadsConfig {
			continue
		}
		content := contents[configOwner{component: owner.component}]
		if owner.pool != "" {
			content = slices.Concat(content, contents[owner])
		}
		delete(workload.Template.Annotations, node.AnnotationConfigHash)
		if len(content) > 0 {
			object.Annotate(workload.Template, node.AnnotationConfigHash, object.Hash(content))
		}
	}
}
