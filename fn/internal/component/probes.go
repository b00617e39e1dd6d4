package component

import (
	"net"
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

// health is a program's health endpoint, and the timing of its liveness probe in seconds.
type health struct {
	// port is what a MindCluster program is told to use; Volcano's bases have their flags.
	port                   int
	path                   string
	delay, period, timeout int32
}

// The node programs initialise the driver first, so they get longer.
func nodeHealth(port int, delay int32) health { return health{port, "/", delay, 15, 5} }
func controlHealth(port int) health           { return health{port, "/", 10, 10, 3} }

func (b *build) healthFlags() {
	if b.health.port != 0 && release.HasHealthPort.Has(b.release) {
		b.flag("enable-healthz", "true")
		b.flag("healthz-address", strconv.Itoa(b.health.port))
	}
}

// healthProbe derives the liveness probe from the final command line: a probe with
// nothing behind it would kill the pod.
func (b *build) healthProbe() {
	if b.program == nil {
		if b.settings.CommandSpec.IsSet() && b.Main.Command[0] != b.baseCommand {
			b.Main.LivenessProbe, b.Main.ReadinessProbe = nil, nil // They ask our program, which no longer runs.
		}
		return
	}
	b.Main.LivenessProbe = nil
	if b.line == nil {
		b.Main.ReadinessProbe = nil
	}
	port, known := b.portOf("healthz-address")
	if !known || !b.line.Is("enable-healthz", "true") {
		return
	}
	b.Port("health", port)
	get := &corev1.HTTPGetAction{Path: b.health.path, Port: intstr.FromInt32(port)}
	// From 1.9, Volcano serves HTTPS only if it has a CA as well.
	needsCA := b.program.Volcano && release.VolcanoFrom19.Has(b.volcano)
	if !b.line.Is("tls-cert-file", "") && (!needsCA || !b.line.Is("ca-cert-file", "")) {
		get.Scheme = corev1.URISchemeHTTPS
	}
	b.Main.LivenessProbe = &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{HTTPGet: get},
		InitialDelaySeconds: b.health.delay, PeriodSeconds: b.health.period, TimeoutSeconds: b.health.timeout, FailureThreshold: 3,
	}
}

// portOf reads a flag that holds a port or host:port. A port on the loopback
// address is of no use to the kubelet or a Service, and counts as not known.
func (b *build) portOf(flag string) (int32, bool) {
	value, _ := b.line.Value(flag)
	if host, port, err := net.SplitHostPort(value); err == nil && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		value = port
	}
	port, err := strconv.ParseUint(value, 10, 16)
	return int32(port), err == nil && port > 0
}

// probes lays the user's probes over the generated ones.
func (b *build) probes() {
	b.probe(&b.Main.LivenessProbe, b.settings.LivenessProbe, "livenessProbe", kuberules.LivenessProbe)
	b.probe(&b.Main.ReadinessProbe, b.settings.ReadinessProbe, "readinessProbe", kuberules.ReadinessProbe)
}

func (b *build) probe(own **corev1.Probe, wanted *corev1.Probe, name string, rules func(*corev1.Probe, *field.Path) field.ErrorList) {
	if wanted == nil {
		return
	}
	probe, at := transform.Probe(*own, wanted), b.at(name)
	*own = probe
	var port intstr.IntOrString
	switch {
	case probe.ProbeHandler == (corev1.ProbeHandler{}):
		b.found.Add(finding.ProbeWithoutPort, at, "the probe has no handler, and no %s is generated whose timing it could change", name)
		return
	case probe.HTTPGet != nil && probe.HTTPGet.Host == "":
		port = probe.HTTPGet.Port
	case probe.TCPSocket != nil && probe.TCPSocket.Host == "":
		port = probe.TCPSocket.Port
	case probe.GRPC != nil:
		port = intstr.FromInt32(probe.GRPC.Port)
	}
	b.found.AddErrors(rules(probe, at))
	// What a command line that is not ours, and was not read, listens on is unknown.
	certain := port.Type == intstr.String || b.line != nil && b.tagged || b.program == nil && !b.settings.CommandSpec.IsSet()
	if certain && port != (intstr.IntOrString{}) && !slices.ContainsFunc(b.Main.Ports, func(p corev1.ContainerPort) bool {
		return port == intstr.FromString(p.Name) || port == intstr.FromInt32(p.ContainerPort)
	}) {
		b.found.Add(finding.ProbeWithoutPort, at, "with this release and these flags, nothing listens on port %s", port.String())
	}
}
