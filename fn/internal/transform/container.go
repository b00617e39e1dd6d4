package transform

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// SetEnv sets variables of one container. One that it already has is replaced in place.
func SetEnv(c *corev1.Container, variables ...corev1.EnvVar) {
	c.Env = put(c.Env, func(v corev1.EnvVar) string { return v.Name }, copies(variables)...)
}

// Text is a variable whose value the kubelet will not expand.
func Text(name, value string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, Value: cmdline.Escape(value)}
}

// DropEnv removes a variable from the main container.
func (w *Workload) DropEnv(name string) {
	w.Main.Env = slices.DeleteFunc(w.Main.Env, func(v corev1.EnvVar) bool { return v.Name == name })
}

// Env sets variables in the main and the init containers.
func (w *Workload) Env(variables []corev1.EnvVar) {
	for _, c := range kinds.Containers(w.Pod) {
		SetEnv(c, variables...)
	}
}

// Flag sets a flag among the main container's arguments, which must all have the
// form -name=value or --name=value. A new flag gets the dashes of the first.
func (w *Workload) Flag(name, value string) {
	args := w.Main.Args
	for i, arg := range args {
		if written, _, _ := strings.Cut(arg, "="); strings.TrimLeft(written, "-") == name {
			args[i] = written + "=" + value
			return
		}
	}
	w.RepeatFlag(name, value)
}

// FlagValue returns the value that the main container's arguments give a flag, or "".
func (w *Workload) FlagValue(name string) string {
	for _, arg := range w.Main.Args {
		if value, ok := strings.CutPrefix(strings.TrimLeft(arg, "-"), name+"="); ok {
			return value
		}
	}
	return ""
}

// RepeatFlag adds a flag even if the main container has one of that name.
func (w *Workload) RepeatFlag(name, value string) {
	dashes := "--"
	if len(w.Main.Args) > 0 && !strings.HasPrefix(w.Main.Args[0], "--") {
		dashes = "-"
	}
	w.Main.Args = append(w.Main.Args, dashes+name+"="+value)
}

// Command replaces the main container's command line. Without a command, the
// arguments go to the program if they start with a flag, and otherwise are a script
// for shell: the operator's own command was a shell, and its policies rely on that.
func (w *Workload) Command(command, args []string, shell string) {
	switch {
	case len(command) > 0:
		w.Main.Command = slices.Clone(command)
	case args[0] == "-c":
		w.Main.Command = []string{shell}
	case !strings.HasPrefix(args[0], "-"):
		w.Main.Command = []string{shell, "-c", "--"}
	}
	w.Main.Args = slices.Clone(args)
}

// ExtendSearchPath adds directories to a variable such as PATH. Kubernetes cannot
// refer to a value that the image sets, so a shell does it and then becomes the
// program. The directories reach it through a variable, and so stay text.
func (w *Workload) ExtendSearchPath(variable string, directories []string) {
	if len(directories) == 0 {
		return
	}
	extra := catalog.SearchPathPrefix + variable
	SetEnv(w.Main, Text(extra, strings.Join(directories, ":")))
	script := fmt.Sprintf(`export %[1]s="${%[1]s:+$%[1]s:}$%[2]s"`, variable, extra) + thenTheProgram
	w.Main.Command = append([]string{"/bin/sh", "-c", script, "sh"}, w.Main.Command...)
}

// thenTheProgram ends the script of ExtendSearchPath.
const thenTheProgram = `; exec "$@"`

// MainWithoutSearchPaths returns the main container without the shells of ExtendSearchPath.
func (w *Workload) MainWithoutSearchPaths() corev1.Container {
	main := *w.Main
	for len(main.Command) > 4 && strings.HasSuffix(main.Command[2], thenTheProgram) {
		main.Command = main.Command[4:]
	}
	return main
}

// Resources merges requests and limits over the main container's, key by key.
func (w *Workload) Resources(requests, limits corev1.ResourceList) {
	w.Main.Resources.Requests = object.Merge(w.Main.Resources.Requests, requests.DeepCopy())
	w.Main.Resources.Limits = object.Merge(w.Main.Resources.Limits, limits.DeepCopy())
}

// PullSecrets adds the pull secrets that the pod does not have yet.
func PullSecrets(pod *corev1.PodSpec, names []string) {
	secrets := make([]corev1.LocalObjectReference, len(names))
	for i, name := range names {
		secrets[i].Name = name
	}
	pod.ImagePullSecrets = put(pod.ImagePullSecrets, func(r corev1.LocalObjectReference) string { return r.Name }, secrets...)
}

// Port declares a TCP port of the main container.
func (w *Workload) Port(name string, number int32) {
	port := corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP}
	w.Main.Ports = put(w.Main.Ports, func(p corev1.ContainerPort) string { return p.Name }, port)
}

// DropPort removes a port of the main container.
func (w *Workload) DropPort(name string) {
	w.Main.Ports = slices.DeleteFunc(w.Main.Ports, func(p corev1.ContainerPort) bool { return p.Name == name })
}

// Probe returns wanted, with generated's handler and timing where wanted has no handler.
func Probe(generated, wanted *corev1.Probe) *corev1.Probe {
	probe := wanted.DeepCopy()
	if generated == nil || wanted.ProbeHandler != (corev1.ProbeHandler{}) {
		return probe
	}
	probe.ProbeHandler = generated.ProbeHandler
	for own, inherited := range map[*int32]int32{
		&probe.InitialDelaySeconds: generated.InitialDelaySeconds,
		&probe.PeriodSeconds:       generated.PeriodSeconds,
		&probe.TimeoutSeconds:      generated.TimeoutSeconds,
		&probe.FailureThreshold:    generated.FailureThreshold,
	} {
		if *own == 0 {
			*own = inherited
		}
	}
	return probe
}
