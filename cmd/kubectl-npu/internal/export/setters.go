package export

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

// workloadSetters write the settings that every section has a field for.
var workloadSetters = map[settings.Kind]func(*policy.Workload, settings.Difference){
	settings.PullSecret: func(w *policy.Workload, d settings.Difference) {
		w.ImageSpec.ImagePullSecrets = append(w.ImageSpec.ImagePullSecrets, d.Name)
	},
	settings.Request: setRequest,
	settings.Limit: func(w *policy.Workload, d settings.Difference) {
		put(&w.Resources.Limits, corev1.ResourceName(d.Name), d.Live.Main.Resources.Limits[corev1.ResourceName(d.Name)])
	},
	settings.LivenessProbe: func(w *policy.Workload, d settings.Difference) {
		w.LivenessProbe = probeOver(d.Rendered.Main.LivenessProbe, d.Live.Main.LivenessProbe)
	},
	settings.ReadinessProbe: func(w *policy.Workload, d settings.Difference) {
		w.ReadinessProbe = probeOver(d.Rendered.Main.ReadinessProbe, d.Live.Main.ReadinessProbe)
	},
	settings.NodeSelector: func(w *policy.Workload, d settings.Difference) { put(&w.NodeSelector, d.Name, d.Value) },
	settings.Toleration: func(w *policy.Workload, d settings.Difference) {
		w.Tolerations = append(w.Tolerations, tolerationOf(d))
	},
	settings.Affinity:      func(w *policy.Workload, d settings.Difference) { w.Affinity = d.AffinityBeyond() },
	settings.PriorityClass: func(w *policy.Workload, d settings.Difference) { w.PriorityClassName = d.Value },
	settings.GracePeriod: func(w *policy.Workload, d settings.Difference) {
		w.TerminationGracePeriodSeconds = d.Live.GracePeriod(true)
	},
	settings.PodLabel:      func(w *policy.Workload, d settings.Difference) { put(&w.PodLabels, d.Name, d.Value) },
	settings.PodAnnotation: func(w *policy.Workload, d settings.Difference) { put(&w.PodAnnotations, d.Name, d.Value) },
	settings.UpdateStrategy: func(w *policy.Workload, d settings.Difference) {
		strategy, _ := d.Live.Strategy()
		if update := strategy.RollingUpdate; update != nil && update.MaxSurge.String() == "0" {
			update.MaxSurge = nil // No base surges.
		}
		w.UpdateStrategy = &strategy
	},
}

func setInWorkload(d settings.Difference) setter {
	return inWorkload(d, func(w *policy.Workload) { workloadSetters[d.Kind](w, d) })
}

// inWorkload makes a setter of a change to the fields that sections share.
func inWorkload(d settings.Difference, change func(*policy.Workload)) setter {
	return func(at scope) { at.editWorkload(d.Component, change) }
}

// setShared returns nil for a label or an annotation that is only on the pods: those of daemonsets go on the DaemonSets too.
func setShared(d settings.Difference) func(*draft) {
	switch {
	case d.Kind == settings.PullSecret:
		return func(at *draft) { at.Images.PullSecrets = append(at.Images.PullSecrets, d.Name) }
	case d.Kind == settings.NodeSelector:
		return func(at *draft) { put(&at.DaemonSets.NodeSelector, d.Name, d.Value) }
	case d.Kind == settings.Toleration:
		return func(at *draft) { at.DaemonSets.Tolerations = append(at.DaemonSets.Tolerations, tolerationOf(d)) }
	case d.Kind == settings.PodLabel && d.Live.GetLabels()[d.Name] == d.Value:
		return func(at *draft) { put(&at.DaemonSets.Labels, d.Name, d.Value) }
	case d.Kind == settings.PodAnnotation && d.Live.GetAnnotations()[d.Name] == d.Value:
		return func(at *draft) { put(&at.DaemonSets.Annotations, d.Name, d.Value) }
	}
	return nil
}

func tolerationOf(d settings.Difference) corev1.Toleration {
	tolerations := d.Live.Pod.Tolerations
	return tolerations[slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return settings.TolerationName(t) == d.Name })]
}

func setRequest(w *policy.Workload, d settings.Difference) {
	name := corev1.ResourceName(d.Name)
	request := d.Live.Main.Resources.Requests[name]
	put(&w.Resources.Requests, name, request)
	// A section cannot take our limit away, and no request may be above it.
	_, hadLimit := d.Live.Main.Resources.Limits[name]
	if limit, limited := d.Rendered.Main.Resources.Limits[name]; limited && !hadLimit && request.Cmp(limit) > 0 {
		put(&w.Resources.Limits, name, request)
	}
}

// probeOver returns a probe of timings alone if that gives live, since such a probe follows the generated one's port.
func probeOver(generated, live *corev1.Probe) *corev1.Probe {
	if generated == nil || generated.ProbeHandler.String() != live.ProbeHandler.String() {
		return live
	}
	timings := live.DeepCopy()
	timings.ProbeHandler = corev1.ProbeHandler{}
	for own, inherited := range map[*int32]int32{
		&timings.InitialDelaySeconds: generated.InitialDelaySeconds, &timings.PeriodSeconds: generated.PeriodSeconds,
		&timings.TimeoutSeconds: generated.TimeoutSeconds, &timings.FailureThreshold: generated.FailureThreshold,
	} {
		if *own == 0 && inherited != 0 {
			return live // A timing cannot be unset.
		}
		*own = unless(*own, inherited)
	}
	return timings
}

func setSearchPath(d settings.Difference) setter {
	directories := strings.Split(unescape(d.Value), ":")
	switch d.Name {
	case "PATH":
		return inWorkload(d, func(w *policy.Workload) { w.AppendPath = directories })
	case "LD_LIBRARY_PATH":
		return inWorkload(d, func(w *policy.Workload) { w.AppendLibraryPath = directories })
	}
	return nil
}

// unescape gives the text that the kubelet makes of a value without references.
func unescape(value string) string { return strings.ReplaceAll(value, "$$", "$") }

func setCommand(d settings.Difference) setter {
	// Each search path puts a shell of four words before the command.
	const wordsOfShell = 4
	command := policy.Command{Command: d.Live.Main.Command, Args: d.Live.Main.Args}
	for _, variable := range d.Live.Main.Env {
		if strings.HasPrefix(variable.Name, catalog.SearchPathPrefix) && len(command.Command) > wordsOfShell {
			command.Command = command.Command[wordsOfShell:]
		}
	}
	if d.Verdict == settings.Replaced || !command.IsSet() {
		return nil
	}
	return inWorkload(d, func(w *policy.Workload) { w.CommandSpec = command })
}

func setEnvOrFlag(d settings.Difference) setter {
	switch {
	case d.Kind == settings.Env:
		return inWorkload(d, func(w *policy.Workload) { w.Env = append(w.Env, *d.Live.Env(d.Name)) })
	case hasField(string(d.Component) + ".flags"):
		return func(at scope) { put(fieldOf[map[string]string](at, d.Component, "flags"), d.Name, d.Value) }
	}
	return nil
}
