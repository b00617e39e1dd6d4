package build

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/kuberules"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
)

// Health is a program's health endpoint, and the timing of its liveness probe in seconds.
type Health struct {
	// Port is what a MindCluster program is told to use; Volcano's bases have their flags.
	Port                   int
	Path                   string
	Delay, Period, Timeout int32
}

// healthPort names the port of the health endpoint.
const healthPort = "health"

func setHealthFlags(draft *Draft, health Health, versions Versions) {
	if health.Port != 0 && release.HasHealthPort.Has(versions.MindCluster) {
		draft.SetFlag("enable-healthz", "true")
		draft.SetFlag("healthz-address", strconv.Itoa(health.Port))
	}
}

// setGeneratedProbes fits the probes to the final command line: a liveness probe with
// nothing behind it would kill the pod.
func setGeneratedProbes(draft *Draft, health Health, line CommandLine, versions Versions) {
	main := draft.Main
	if !line.dialect.isVendors() {
		if !draft.RunsBaseProgram() {
			main.LivenessProbe, main.ReadinessProbe = nil, nil
		}
		return
	}
	main.LivenessProbe = nil
	if !line.WasRead() {
		main.ReadinessProbe = nil
	}
	port, known := line.Port("healthz-address")
	if !known || !line.Is("enable-healthz", "true") {
		return
	}
	draft.Port(healthPort, port)
	get := &corev1.HTTPGetAction{Path: health.Path, Port: intstr.FromInt32(port)}
	if servesHTTPS(line, versions) {
		get.Scheme = corev1.URISchemeHTTPS
	}
	main.LivenessProbe = &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: get},
		InitialDelaySeconds: health.Delay, PeriodSeconds: health.Period, TimeoutSeconds: health.Timeout, FailureThreshold: 3,
	}
}

func servesHTTPS(line CommandLine, versions Versions) bool {
	// From 1.9, Volcano serves HTTPS only if it has a CA as well.
	needsCA := line.dialect.isVolcano() && release.VolcanoFrom19.Has(versions.Volcano)
	if needsCA && line.Is("ca-cert-file", "") {
		return false
	}
	return !line.Is("tls-cert-file", "")
}

// setUsersProbes lays the user's probes over the generated ones.
func setUsersProbes(w *transform.Workload, line CommandLine, in Input, found *finding.Collector) {
	for _, p := range []struct {
		field  string
		probe  **corev1.Probe
		wanted *corev1.Probe
		rules  func(*corev1.Probe, *field.Path) field.ErrorList
	}{
		{"livenessProbe", &w.Main.LivenessProbe, in.Settings.LivenessProbe, kuberules.LivenessProbe},
		{"readinessProbe", &w.Main.ReadinessProbe, in.Settings.ReadinessProbe, kuberules.ReadinessProbe},
	} {
		if p.wanted == nil {
			continue
		}
		probe, at := transform.Probe(*p.probe, p.wanted), in.At(p.field)
		*p.probe = probe
		if probe.ProbeHandler == (corev1.ProbeHandler{}) {
			found.Add(finding.ProbeWithoutPort, at, "the probe has no handler, and no %s is generated whose timing it could change", p.field)
			continue
		}
		found.AddErrors(p.rules(probe, at))
		if port := probedPort(probe); isClosed(port, w.Main.Ports, line.isCertain()) {
			found.Add(finding.ProbeWithoutPort, at, "with this release and these flags, nothing listens on port %s", port.String())
		}
	}
}

// probedPort returns the pod's port that a probe connects to, or the zero value.
func probedPort(probe *corev1.Probe) intstr.IntOrString {
	switch {
	case probe.HTTPGet != nil && probe.HTTPGet.Host == "":
		return probe.HTTPGet.Port
	case probe.TCPSocket != nil && probe.TCPSocket.Host == "":
		return probe.TCPSocket.Port
	case probe.GRPC != nil:
		return intstr.FromInt32(probe.GRPC.Port)
	}
	return intstr.IntOrString{}
}

// isClosed reports whether a probe of the port is sure to fail. A name must be declared. A
// number that is not may still be open, unless declared is known to be complete.
func isClosed(port intstr.IntOrString, declared []corev1.ContainerPort, complete bool) bool {
	isDeclared := slices.ContainsFunc(declared, func(p corev1.ContainerPort) bool {
		return port == intstr.FromString(p.Name) || port == intstr.FromInt32(p.ContainerPort)
	})
	if isDeclared || port == (intstr.IntOrString{}) {
		return false
	}
	return port.Type == intstr.String || complete
}
