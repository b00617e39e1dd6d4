package nodetest

import (
	"cmp"
	_ "embed"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/workload"
)

var (
	//go:embed check.sh
	shellProgram string
	//go:embed check.py
	pythonProgram string
)

const (
	// annotationNode names the node that a pod is to test, which a label could not hold.
	annotationNode = "npu.openfuyao.com/test-node"
	// annotationPlace tells each pod of a pair its place and the first one's address. It reaches them in placeFile.
	annotationPlace = "npu.openfuyao.com/test-place"
	placeFile       = "/run/npu-test/place"
	home            = "/tmp"
	// deadlineMargin lets a run that is alive see its pod's state before the kubelet ends it.
	deadlineMargin = time.Minute
)

// write returns the pod that npu-render example would, confined and sent to one node.
func (t *Tester) write(n stack.Node, pool workload.Pool, r request) (*corev1.Pod, error) {
	image, err := t.imageFor(pool)
	if err != nil {
		return nil, err
	}
	example := workload.Example{
		Kind: workload.Pod, Name: "npu-test-" + utilrand.String(10), Namespace: t.Namespace,
		Pool: pool, Nodes: 1, Cards: r.units, Image: image,
	}
	if ascend.SliceOf(r.resource) != "" {
		example.Resource = r.resource
	}
	manifest, err := t.rules.Write(example)
	if err != nil {
		return nil, err
	}
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict(manifest, &pod); err != nil {
		return nil, fmt.Errorf("reading the test's own pod: %w", err)
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, node.LabelTest, string(t.Level))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotationNode, n.Name)
	pod.Spec.Affinity = onlyOn(n.Name)
	pod.Spec.ImagePullSecrets = t.pullSecrets()
	pod.Spec.ActiveDeadlineSeconds = new(int64((t.Timeout + deadlineMargin).Seconds()))
	pod.Spec.TerminationGracePeriodSeconds = new(int64(2))

	container := &pod.Spec.Containers[0]
	container.Command = t.command(pool, r.cards)
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	if pool.Offer.On(pool.Chip) == workload.MixedCards && r.resource != "" {
		product := corev1.ResourceList{corev1.ResourceName(r.resource): *resource.NewQuantity(int64(r.units), resource.DecimalSI)}
		container.Resources = corev1.ResourceRequirements{Requests: product, Limits: product}
	}
	t.confine(&pod.Spec, container)
	if t.Level != Devices {
		t.furnishForPyTorch(&pod.Spec, container)
	}
	return &pod, nil
}

func (t *Tester) imageFor(pool workload.Pool) (string, error) {
	image := pool.PluginImage
	if t.Level != Devices {
		image = cmp.Or(t.live.Config, &node.Config{}).Tests.PyTorch[pool.Chip]
	}
	switch image = cmp.Or(t.Image, image); {
	case image != "":
		return image, nil
	case t.Level == Devices:
		return "", fmt.Errorf("the device plugin of pool %q is not the stack's, so name an image that has a shell", pool.Name)
	}
	return "", fmt.Errorf("the policy has no PyTorch image for the %s; add {chip: %[1]q} to spec.tests.pytorch, or name an image", pool.Chip)
}

// onlyOn leaves the binding to the scheduler, which nodeName would go round.
func onlyOn(name string) *corev1.Affinity {
	term := corev1.NodeSelectorTerm{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}},
	}}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}
}

func (t *Tester) command(pool workload.Pool, cards int) []string {
	driver := cmp.Or(t.live.Pool(pool.Name), &node.Pool{DriverPath: ascend.DriverDir}).DriverPath
	words := []string{"/bin/sh", "-c", shellProgram, "npu-test", path.Dir(ascend.ManagerDevice), driver, strconv.Itoa(cards)}
	if t.Level != Devices {
		words = append(words, pythonProgram)
	}
	if t.Level == Collective {
		words = append(words, placeFile)
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "$", "$$") // The kubelet expands $(NAME).
	}
	return words
}

// confine makes the pod pass the Pod Security level "restricted".
func (t *Tester) confine(pod *corev1.PodSpec, container *corev1.Container) {
	pod.AutomountServiceAccountToken, pod.EnableServiceLinks = new(false), new(false)
	pod.SecurityContext = &corev1.PodSecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(t.User)), RunAsGroup: new(int64(t.User)),
		// The runtime mounts npu-smi in /usr/local/bin, which the device plugin's image opens only to root's group.
		SupplementalGroups: []int64{0},
		SeccompProfile:     &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
}

// furnishForPyTorch gives a user whom the image does not know a name and a place to write: CANN keeps logs and kernels there.
func (t *Tester) furnishForPyTorch(pod *corev1.PodSpec, container *corev1.Container) {
	mount := func(name, dir string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: dir})
	}
	container.WorkingDir = home
	container.Env = append(container.Env, corev1.EnvVar{Name: "HOME", Value: home}, corev1.EnvVar{Name: "USER", Value: "npu-test"})
	mount("home", home, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	mount("shm", "/dev/shm", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	if t.Level != Collective {
		return
	}
	place := []corev1.DownwardAPIVolumeFile{{
		Path: path.Base(placeFile), FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + annotationPlace + "']"},
	}}
	mount("place", path.Dir(placeFile), corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: place}})
}
