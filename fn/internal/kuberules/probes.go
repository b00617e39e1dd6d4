package kuberules

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// LivenessProbe checks a liveness or start-up probe, which may be nil.
func LivenessProbe(probe *corev1.Probe, path *field.Path) field.ErrorList {
	return run((*checker).livenessProbe, probe, path)
}

// ReadinessProbe checks a readiness probe, which may be nil.
func ReadinessProbe(probe *corev1.Probe, path *field.Path) field.ErrorList {
	return run((*checker).readinessProbe, probe, path)
}

func (c *checker) livenessProbe(probe *corev1.Probe, path *field.Path) {
	if probe == nil {
		return
	}
	c.probe(probe, path)
	if probe.SuccessThreshold > 1 {
		invalid(c, path.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
	atLeast(c, path.Child("terminationGracePeriodSeconds"), probe.TerminationGracePeriodSeconds, 1)
}

func (c *checker) readinessProbe(probe *corev1.Probe, path *field.Path) {
	if probe == nil {
		return
	}
	c.probe(probe, path)
	c.forbidIf(probe.TerminationGracePeriodSeconds != nil, path.Child("terminationGracePeriodSeconds"),
		"a readiness probe stops no container")
}

func (c *checker) probe(probe *corev1.Probe, path *field.Path) {
	c.exactlyOne(path, "exec, httpGet, tcpSocket and grpc",
		probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil)
	c.actions(probe.Exec, probe.HTTPGet, probe.TCPSocket, path)
	if probe.GRPC != nil {
		c.port(intstr.FromInt32(probe.GRPC.Port), path.Child("grpc", "port"))
	}
	atLeast(c, path.Child("initialDelaySeconds"), &probe.InitialDelaySeconds, 0)
	atLeast(c, path.Child("timeoutSeconds"), &probe.TimeoutSeconds, 0)
	atLeast(c, path.Child("periodSeconds"), &probe.PeriodSeconds, 0)
	atLeast(c, path.Child("successThreshold"), &probe.SuccessThreshold, 0)
	atLeast(c, path.Child("failureThreshold"), &probe.FailureThreshold, 0)
}

func (c *checker) hook(hook *corev1.LifecycleHandler, pod *corev1.PodSpec, path *field.Path) {
	if hook == nil {
		return
	}
	c.exactlyOne(path, "exec, httpGet, tcpSocket and sleep",
		hook.Exec != nil, hook.HTTPGet != nil, hook.TCPSocket != nil, hook.Sleep != nil)
	c.actions(hook.Exec, hook.HTTPGet, hook.TCPSocket, path)
	if hook.Sleep != nil {
		grace := int64(corev1.DefaultTerminationGracePeriodSeconds)
		if pod.TerminationGracePeriodSeconds != nil {
			grace = *pod.TerminationGracePeriodSeconds
		}
		between(c, path.Child("sleep", "seconds"), &hook.Sleep.Seconds, 1, grace)
	}
}

func (c *checker) actions(exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction, path *field.Path) {
	if exec != nil {
		c.requireIf(len(exec.Command) == 0, path.Child("exec", "command"), "")
	}
	if get != nil {
		at := path.Child("httpGet")
		c.port(get.Port, at.Child("port"))
		oneOf(c, at.Child("scheme"), get.Scheme, "", corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for i, header := range get.HTTPHeaders {
			c.required(at.Child("httpHeaders").Index(i).Child("name"), header.Name, validation.IsHTTPHeaderName)
		}
	}
	if socket != nil {
		c.port(socket.Port, path.Child("tcpSocket", "port"))
	}
}

func (c *checker) port(port intstr.IntOrString, path *field.Path) {
	if port.Type == intstr.String {
		c.required(path, port.StrVal, validation.IsValidPortName)
		return
	}
	invalid(c, path, port.IntVal, validation.IsValidPortNum(int(port.IntVal))...)
}
