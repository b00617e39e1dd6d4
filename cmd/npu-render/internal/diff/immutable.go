package diff

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// immutableFields names the changed fields that the API server does not let an update change.
func immutableFields(was, is *object, fields []Field) []string {
	kind, _ := kinds.Find(is.ref.GroupKind())
	roots := kind.Immutable
	if kind.GroupKind == kinds.ConfigMap && was.content["immutable"] == true {
		roots = []string{"data", "binaryData", "immutable"}
	}
	var changed []string
	for _, root := range roots {
		// The server fills in its defaults before it compares.
		onlyDefaults := root == "spec.template" && sameTemplate(was, is)
		if !onlyDefaults && slices.ContainsFunc(fields, func(f Field) bool { return below(f.Path, root) }) {
			changed = append(changed, root)
		}
	}
	// A Service keeps its address when the manifest stops naming one.
	setsAddress := func(f Field) bool { return f.Path == "spec.clusterIP" && f.New != nil }
	if kind.GroupKind == kinds.Service && slices.ContainsFunc(fields, setsAddress) {
		changed = append(changed, "spec.clusterIP")
	}
	if is.workload != nil && keepsRollingUpdate(was.workload.strategy, is.workload.strategy) {
		changed = append(changed, "spec.strategy.type")
	}
	return changed
}

// keepsRollingUpdate is true where server-side apply cannot reach Recreate: it
// leaves the rollingUpdate that the server filled in, which Recreate forbids.
func keepsRollingUpdate(was, is appsv1.DeploymentStrategy) bool {
	return is.Type == appsv1.RecreateDeploymentStrategyType && was.Type != is.Type && was.RollingUpdate == nil
}
