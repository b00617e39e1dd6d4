package simulation

import (
	"crypto/rand"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// Sandbox is what a kubelet prepares for a pod on a host: its volumes, and each
// container's command line, environment and mounts. A test that starts a pod's
// containers by hand uses it too.
type Sandbox struct {
	// Dir is the pod's own directory on the host.
	Dir string

	cluster     *testcluster.Cluster
	host        *hosttree.Host
	pod         atomic.Pointer[corev1.Pod]
	tokenIssued time.Time
}

// NewSandbox writes nothing yet. Without a cluster, the volumes that would come from it stay empty.
func NewSandbox(cluster *testcluster.Cluster, host *hosttree.Host, pod *corev1.Pod) *Sandbox {
	s := &Sandbox{Dir: "/var/lib/kubelet/pods/" + string(pod.UID), cluster: cluster, host: host}
	s.pod.Store(pod)
	return s
}

// Pod returns the pod's latest state.
func (s *Sandbox) Pod() *corev1.Pod { return s.pod.Load() }

// LogPath is the file on the host that a container's output is added to.
func (s *Sandbox) LogPath(container string) string {
	return path.Join(s.logDir(), path.Base(container)+".log")
}

func (s *Sandbox) logDir() string { return path.Join("/var/log/pods", path.Base(s.Dir)) }

// Container resolves one of the pod's containers.
func (s *Sandbox) Container(spec corev1.Container) *Container {
	c := &Container{ID: spec.Name + "-" + rand.Text()[:8], Pod: s.Pod(), Spec: spec, PodDir: s.Dir, Log: s.LogPath(spec.Name)}
	if s.cluster != nil {
		host, port, _ := strings.Cut(strings.TrimPrefix(s.cluster.Config.Host, "https://"), ":")
		c.Env = []string{"KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port}
	}
	references := []string{"$$", "$"}
	for _, variable := range spec.Env {
		value := strings.NewReplacer(references...).Replace(variable.Value)
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			value = field(c.Pod, from.FieldRef.FieldPath)
		}
		c.Env = append(c.Env, variable.Name+"="+value)
		references = append(references, "$("+variable.Name+")", value)
	}
	for _, word := range slices.Concat(spec.Command, spec.Args) {
		c.Argv = append(c.Argv, strings.NewReplacer(references...).Replace(word))
	}
	for _, mount := range spec.VolumeMounts {
		c.Mounts = append(c.Mounts, Mount{path.Join(s.volumePath(mount.Name), mount.SubPath), mount.MountPath, mount.ReadOnly})
	}
	return c
}

// MainContainer is the one container that is run after the init containers: the
// first, which is also kubectl's default.
func (s *Sandbox) MainContainer() *Container { return s.Container(s.Pod().Spec.Containers[0]) }

// field is the part of the downward API that the stack's own containers use.
func field(pod *corev1.Pod, path string) string {
	if key, ok := strings.CutPrefix(path, "metadata.annotations['"); ok {
		return pod.Annotations[strings.TrimSuffix(key, "']")]
	}
	return map[string]string{
		"metadata.name": pod.Name, "metadata.namespace": pod.Namespace, "spec.nodeName": pod.Spec.NodeName,
		"status.hostIP": pod.Status.HostIP, "status.podIP": pod.Status.PodIP,
	}[path]
}
