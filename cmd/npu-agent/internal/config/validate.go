package config

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

var effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

func validate(config node.Config) field.ErrorList {
	errs := slices.Concat(
		oneOf(field.NewPath("apiVersion"), config.APIVersion, node.ConfigAPIVersion),
		oneOf(field.NewPath("kind"), config.Kind, node.ConfigKind),
		required(field.NewPath("namespace"), config.Namespace, validation.IsDNS1123Label),
		oneOf(field.NewPath("gate"), config.Gate, node.GateStartup, node.GateContinuous, node.GateNone),
		required(field.NewPath("gateTaint"), config.GateTaint, validation.IsQualifiedName),
	)
	pools := field.NewPath("pools")
	names := map[string]bool{}
	for i, pool := range config.Pools {
		if names[pool.Name] {
			errs = append(errs, field.Duplicate(pools.Index(i).Child("name"), pool.Name))
		}
		names[pool.Name] = true
		errs = append(errs, validatePool(pools.Index(i), pool)...)
	}
	if !names[node.DefaultPool] {
		errs = append(errs, field.Required(pools, "one pool must be named "+node.DefaultPool))
	}
	return errs
}

func validatePool(at *field.Path, pool node.Pool) field.ErrorList {
	errs := slices.Concat(
		required(at.Child("name"), pool.Name, validation.IsValidLabelValue),
		required(at.Child("kubeletRoot"), pool.KubeletRoot, absolute),
		required(at.Child("driverPath"), pool.DriverPath, absolute),
		check(at.Child("acceleratorType"), pool.AcceleratorType, validation.IsValidLabelValue),
		notNegative(at.Child("devices"), pool.Devices),
		notNegative(at.Child("shareCount"), pool.ShareCount),
		validateTaints(at.Child("taints"), pool.Taints),
		validateTaints(at.Child("startupTaints"), pool.StartupTaints),
	)
	if pool.Chip != "" {
		errs = append(errs, oneOf(at.Child("chip"), pool.Chip, node.Chips()...)...)
	}
	if pool.RuntimeEndpoint != "" {
		errs = append(errs, check(at.Child("runtimeEndpoint"), pool.RuntimeEndpoint, socket)...)
	}
	// Managed is not checked: a newer renderer may list a component that this agent has no duty for.
	if pool.Name == node.DefaultPool && len(pool.Requirements) > 0 {
		errs = append(errs, field.Forbidden(at.Child("requirements"), "the default pool takes every remaining node"))
	}
	for i, requirement := range pool.Requirements {
		if _, err := nodepool.Requirement(requirement); err != nil {
			errs = append(errs, field.Invalid(at.Child("requirements").Index(i), requirement.Key, err.Error()))
		}
	}
	return errs
}

func validateTaints(at *field.Path, taints []corev1.Taint) (errs field.ErrorList) {
	for i, taint := range taints {
		errs = append(errs, required(at.Index(i).Child("key"), taint.Key, validation.IsQualifiedName)...)
		errs = append(errs, oneOf(at.Index(i).Child("effect"), taint.Effect, effects...)...)
	}
	return errs
}

func oneOf[T ~string](at *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(at, value, allowed)}
}

func required(at *field.Path, value string, rule func(string) []string) field.ErrorList {
	if value == "" {
		return field.ErrorList{field.Required(at, "")}
	}
	return check(at, value, rule)
}

func check(at *field.Path, value string, rule func(string) []string) (errs field.ErrorList) {
	for _, problem := range rule(value) {
		errs = append(errs, field.Invalid(at, value, problem))
	}
	return errs
}

func notNegative(at *field.Path, value int) field.ErrorList {
	if value < 0 {
		return field.ErrorList{field.Invalid(at, value, "must not be negative")}
	}
	return nil
}

func absolute(value string) []string {
	if !path.IsAbs(value) {
		return []string{"must be an absolute path"}
	}
	return nil
}

func socket(value string) []string {
	if !path.IsAbs(crisocket.Path(value)) {
		return []string{"must be a socket, such as unix:///run/containerd/containerd.sock"}
	}
	return nil
}
