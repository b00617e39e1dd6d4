package simulation

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// resolveCommand fills in Env and Argv as a kubelet does. server is the API server's URL.
func (c *Container) resolveCommand(server string) {
	host, port, _ := strings.Cut(strings.TrimPrefix(server, "https://"), ":")
	c.Env = []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}
	references := []string{"$$", "$"}
	for _, variable := range c.Spec.Env {
		value := strings.NewReplacer(references...).Replace(variable.Value)
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			value = field(c.Pod, from.FieldRef.FieldPath)
		}
		c.Env = append(c.Env, variable.Name+"="+value)
		references = append(references, "$("+variable.Name+")", value)
	}
	for _, word := range slices.Concat(c.Spec.Command, c.Spec.Args) {
		c.Argv = append(c.Argv, strings.NewReplacer(references...).Replace(word))
	}
}

// field is the part of the downward API that the stack's own containers use.
func field(pod *corev1.Pod, path string) string {
	if key, ok := strings.CutPrefix(path, "metadata.annotations['"); ok {
		return pod.Annotations[strings.TrimSuffix(key, "']")]
	}
	return map[string]string{"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "spec.nodeName": pod.Spec.NodeName}[path]
}
