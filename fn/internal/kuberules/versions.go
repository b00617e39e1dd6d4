package kuberules

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/internal/fields"
)

const (
	newestMinor = 34
	// later stands for a field that 1.34 does not serve by default.
	later = newestMinor + 1
)

// TooNew lists the fields of a pod template that Kubernetes 1.<minor> drops or refuses with its
// default feature gates. forNewest holds those that 1.34 does not serve either. A version after
// 1.34 is taken to serve them.
func TooNew(template *corev1.PodTemplateSpec, minor int, path *field.Path) (forVersion, forNewest field.ErrorList) {
	walkSet(reflect.ValueOf(template), path, func(since int, at *field.Path) {
		switch {
		case since <= minor:
		case since == later:
			why := fmt.Sprintf("Kubernetes up to 1.%d refuses or drops this field by default", newestMinor)
			forNewest = append(forNewest, field.Forbidden(at, why))
		default:
			forVersion = append(forVersion, field.Forbidden(at, fmt.Sprintf("needs Kubernetes 1.%d or later", since)))
		}
	})
	return forVersion, forNewest
}

// firstServed is the minor release from which a field is on by default, or 0
// if 1.25 has it.
func firstServed(owner, name string) int {
	switch owner + "." + name {
	case "TopologySpreadConstraint.NodeAffinityPolicy", "TopologySpreadConstraint.NodeTaintsPolicy":
		return 26
	case "PodSpec.SchedulingGates", "TopologySpreadConstraint.MatchLabelKeys", "TopologySpreadConstraint.MinDomains":
		return 27
	case "LifecycleHandler.Sleep", "SecurityContext.AppArmorProfile", "PodSecurityContext.AppArmorProfile":
		return 30
	case "PodAffinityTerm.MatchLabelKeys", "PodAffinityTerm.MismatchLabelKeys", "VolumeMount.RecursiveReadOnly":
		return 31
	case "Container.ResizePolicy", "PodSpec.HostUsers", "SecurityContext.ProcMount",
		"PodSecurityContext.SupplementalGroupsPolicy", "PodSecurityContext.SELinuxChangePolicy":
		return 33
	case "PodSpec.ResourceClaims", "ResourceRequirements.Claims", "PodSpec.Resources",
		"PersistentVolumeClaimSpec.VolumeAttributesClassName":
		return 34
	case "VolumeSource.Image", "VolumeProjection.ClusterTrustBundle", "VolumeProjection.PodCertificate",
		"EnvVarSource.FileKeyRef", "Container.RestartPolicy", "Container.RestartPolicyRules",
		"Lifecycle.StopSignal", "TypedObjectReference.Namespace",
		"PodSpec.HostnameOverride", "PodSpec.SchedulingGroup", "PodSpec.EvictionResponders",
		"EmptyDirVolumeSource.Mode", "VolumeMount.BindMountOptions", "HTTPGetAction.Protocol", "GRPCAction.Mode",
		"SecretVolumeSource.DefaultUser", "ConfigMapVolumeSource.DefaultUser", "ProjectedVolumeSource.DefaultUser",
		"DownwardAPIVolumeSource.DefaultUser", "KeyToPath.User", "DownwardAPIVolumeFile.User", "ServiceAccountTokenProjection.User":
		return later
	}
	return 0
}

// isSidecarMark matches restartPolicy: Always on an init container, which came before the field's other uses.
func isSidecarMark(n fields.Node) bool {
	if n.Type != reflect.TypeFor[*corev1.ContainerRestartPolicy]() {
		return false
	}
	isAlways := reflect.Indirect(n.Value).String() == string(corev1.ContainerRestartPolicyAlways)
	return isAlways && strings.Contains(n.Path().String(), ".initContainers[")
}

// walkSet calls found for each field that is set and that 1.25 lacks.
func walkSet(value reflect.Value, path *field.Path, found func(since int, at *field.Path)) {
	fields.Walk(value, path, func(n fields.Node) bool {
		if n.Value.IsZero() {
			return false
		}
		if n.Owner == nil {
			return true
		}
		since := firstServed(n.Owner.Name(), n.Name)
		if isSidecarMark(n) {
			since = 29
		}
		if since > 0 {
			found(since, n.Path())
		}
		return since == 0
	})
}
