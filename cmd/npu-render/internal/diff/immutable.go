package diff

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
)

// immutable lists, for each kind that is rendered, the fields that the API
// server does not let an update change.
var immutable = map[string][]string{
	"DaemonSet":                {"spec.selector"},
	"Deployment":               {"spec.selector"},
	"RoleBinding":              {"roleRef"},
	"ClusterRoleBinding":       {"roleRef"},
	"RuntimeClass":             {"handler"},
	"CustomResourceDefinition": {"spec.scope", "spec.names.kind"},
}

func immutableFields(was, is *object, fields []Field) []string {
	roots := immutable[is.ref.Kind]
	if is.ref.Kind == "ConfigMap" && was.content["immutable"] == true {
		roots = []string{"data", "binaryData", "immutable"}
	}
	var changed []string
	for _, root := range roots {
		if slices.ContainsFunc(fields, func(f Field) bool { return below(f.Path, root) }) {
			changed = append(changed, root)
		}
	}
	// A Service keeps its address when the manifest stops naming one.
	if is.ref.Kind == "Service" && slices.ContainsFunc(fields, func(f Field) bool { return f.Path == "spec.clusterIP" && f.New != nil }) {
		changed = append(changed, "spec.clusterIP")
	}
	if is.workload != nil && keepsRollingUpdate(was.workload.Strategy, is.workload.Strategy) {
		changed = append(changed, "spec.strategy.type")
	}
	return changed
}

// keepsRollingUpdate is true where server-side apply cannot reach Recreate: it
// leaves the rollingUpdate that the server filled in, which Recreate forbids.
func keepsRollingUpdate(was, is appsv1.DeploymentStrategy) bool {
	return is.Type == appsv1.RecreateDeploymentStrategyType && was.Type != is.Type && was.RollingUpdate == nil
}
