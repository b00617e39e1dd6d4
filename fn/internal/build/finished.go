package build

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/patch"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// checkFinished applies every rule about one workload to w, which is built or what the patches made of it.
func (t Table) checkFinished(w *transform.Workload, built *Built, found *finding.Collector) {
	final := built.reread(w, found)
	at := final.At("")
	if final.Versions.FromTag && final.Versions != built.Versions {
		found.Put(finding.New(finding.MixedReleases, at,
			"%s has the image %s, but flags, mounts and rights for another release", w.ID(), w.Main.Image).
			WithFix("Name the image in %s.imageSpec, so that they follow it.", built.sectionPath))
	}
	checkFitsCommandLine(final, built, found)
	checkSearchPathsKept(w.Main.Env, at, found)
	checkRollout(w, built.declared.OnePerNode, at, found)
	t.checkPod(w, final.Input, found)
	checkStillFound(w, built.workload, at, found)
	if catalog.RoleOf(built.Component).PerPool() {
		checkPoolHasNodes(w.Pod.NodeSelector, built.sectionPath, final.Input, found)
		t.checkStillPlaced(w, final.Input, found)
	}
	for _, key := range []string{node.AnnotationApprovedDriver, node.AnnotationApprovedLayout, node.AnnotationEndpoint} {
		if _, set := w.Template.Annotations[key]; set {
			found.Put(finding.New(finding.InvalidValue, at,
				"the pods of %s have the annotation %s, which is kept by the stack's own programs", w.ID(), key).
				WithFix("Remove it. `kubectl npu upgrade` approves a change node by node, and host.runtimeEndpoint names the endpoint."))
		}
	}
}

// checkFitsCommandLine fits a copy of the workload to its command line, and reports what that changes.
func checkFitsCommandLine(final, built *Built, found *finding.Collector) {
	w, at := final.workload, final.At("")
	if !final.Line.WasRead() {
		return
	}
	fitted := &Draft{Workload: w.CopyOfPod(), component: &component{}, baseProgram: w.Program()}
	fitted.DropPort(healthPort)
	setGeneratedProbes(fitted, built.declared.Health, final.Line, final.Versions)
	if fit := built.declared.FitToCommandLine; fit != nil {
		fit(final.Input, final.Line, fitted, found)
	}
	useFlags := built.adviseSetting("Set the flag in %s.flags, so that ports, probes and mounts follow it.", built.sectionPath)
	for _, port := range fitted.Main.Ports {
		if !slices.Contains(w.Main.Ports, port) {
			found.Put(finding.New(finding.WiredSetting, at,
				"by its flags %s listens on port %d, which it does not declare as %q", w.ID(), port.ContainerPort, port.Name).
				WithFix("%s", useFlags))
		}
	}
	for _, mount := range fitted.Main.VolumeMounts {
		if w.MountOf(mount.MountPath) == nil {
			found.Put(finding.New(finding.WiredSetting, at, "by its flags %s needs %s, which it does not mount", w.ID(), mount.MountPath).
				WithFix("%s", useFlags))
		}
	}
	for _, probe := range []*corev1.Probe{w.Main.LivenessProbe, w.Main.ReadinessProbe} {
		if probe == nil {
			continue
		}
		if port := probedPort(probe); isClosed(port, fitted.Main.Ports, final.Line.isCertain()) {
			found.Add(finding.ProbeWithoutPort, at, "%s is probed on port %s, on which nothing listens with these flags", w.ID(), port.String())
		}
	}
}

// checkStillFound makes sure that the agent and `kubectl npu` find a workload and its pods where they look.
func checkStillFound(w, original *transform.Workload, at *field.Path, found *finding.Collector) {
	for _, key := range []string{node.LabelComponent, node.LabelPool} {
		want := original.GetLabels()[key]
		if w.GetLabels()[key] != want || w.Template.Labels[key] != want {
			found.Put(finding.New(finding.WiredSetting, at,
				"%s or its pods lack the label %s=%s, by which our programs find them", w.ID(), key, want).
				WithFix("Leave that label as it is."))
		}
	}
	if w.GetNamespace() != original.GetNamespace() {
		found.Put(finding.New(finding.WiredSetting, at, "%s is not in %s, where the other programs look for it", w.ID(), original.GetNamespace()).
			WithFix("Leave the namespace as it is; spec.namespace moves the pods that can be moved."))
	}
}

// checkStillPlaced makes sure that a pool's pods run on its nodes only, run there before the gate lifts, and leave for maintenance.
func (t Table) checkStillPlaced(w *transform.Workload, in Input, found *finding.Collector) {
	report := func(format string, args ...any) {
		found.Put(finding.New(finding.WiredSetting, in.At(""), format, args...).
			WithFix("%s", in.adviseSetting("Use nodeSelector, tolerations and affinity in %s, which add to the generated ones.", in.sectionPath)))
	}
	if w.Pod.NodeSelector[node.LabelPool] != in.Pool.Name {
		report("%s does not select %s=%s, so it is not confined to its pool", w.ID(), node.LabelPool, in.Pool.Name)
	}
	gate := corev1.Taint{Key: t.GateTaint, Effect: corev1.TaintEffectNoSchedule}
	for _, taint := range slices.Concat([]corev1.Taint{gate}, in.Pool.Taints, in.Pool.StartupTaints) {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !w.Tolerates(taint) {
			report("%s does not tolerate the taint %s, so the nodes that have it would never get its pods", w.ID(), taint.Key)
		}
	}
	if catalog.RoleOf(in.Component) == catalog.DeviceUser && w.Is(kinds.DaemonSet) && !w.AvoidsLabel(node.LabelMaintenance) {
		report("%s would stay on a node in maintenance, and hold up its driver upgrade", w.ID())
	}
}

func checkStillProtected(o object.Object, changes patch.Changes, found *finding.Collector) {
	change, changed := changes[o]
	if changed && change.Result != nil && kinds.KeptFromPruning(o) && !kinds.KeptFromPruning(change.Result) {
		found.Put(finding.New(finding.WiredSetting, change.At(),
			"after the patches, a sync may prune %s, and with it what users made", kinds.IDOf(o)).
			WithFix("Add annotations one by one, so that the do-not-prune marks stay."))
	}
}
