package components

import (
	nodev1 "k8s.io/api/node/v1"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// checkRuntimePods makes sure that each installer registers the RuntimeClass's handler, and learns its node's endpoint.
func checkRuntimePods(stack build.View, found *finding.Collector) {
	class := build.Copy[*nodev1.RuntimeClass](stack, catalog.OCIRuntime)
	for _, installer := range stack.All(catalog.OCIRuntime) {
		if class != nil {
			installer.Line.Expect("handler", class.Handler, "the RuntimeClass names the handler "+class.Handler, found)
		}
		file, known := installer.Line.Value("endpoint-file")
		if known && installer.Line.Is("endpoint", "") && !installer.Pod().ShowsAnnotation(file, node.AnnotationEndpoint) {
			found.Put(finding.New(finding.WiredSetting, installer.At(""),
				"the runtime pods of pool %q have no --endpoint and do not read the agent's, so they would wait for ever", installer.Pool.Name).
				WithFix("Keep the generated --endpoint-file and its volume, or set host.runtimeEndpoint."))
		}
	}
}
