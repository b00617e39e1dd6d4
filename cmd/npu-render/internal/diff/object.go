package diff

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
)

// object is a manifest. Beside its plain content it has a typed view, if it is
// of a kind whose meaning the report depends on.
type object struct {
	ref     Ref
	meta    metav1.ObjectMeta
	content map[string]any

	workload *workloadSpec
	role     *rbacv1.ClusterRole
	binding  *rbacv1.ClusterRoleBinding
	agent    *node.Config
}

// workloadSpec holds the spec of a DaemonSet or of a Deployment.
type workloadSpec struct {
	Template       corev1.PodTemplateSpec         `json:"template"`
	UpdateStrategy appsv1.DaemonSetUpdateStrategy `json:"updateStrategy"`
	Strategy       appsv1.DeploymentStrategy      `json:"strategy"`
	Replicas       *int32                         `json:"replicas"`
	Paused         bool                           `json:"paused"`
}

// side is the old or the new set of objects.
type side map[Ref]*object

// read parses manifests. Those that both sides hold are parsed once, through parsed.
func read(manifests [][]byte, parsed map[string]*object) (side, error) {
	objects := side{}
	for i, manifest := range manifests {
		o := parsed[string(manifest)]
		if o == nil {
			var err error
			if o, err = parse(manifest); err != nil {
				return nil, fmt.Errorf("object %d: %w", i+1, err)
			}
			parsed[string(manifest)] = o
		}
		if objects[o.ref] != nil {
			return nil, fmt.Errorf("%s is there twice", o.ref)
		}
		objects[o.ref] = o
	}
	return objects, nil
}

func parse(manifest []byte) (*object, error) {
	data, err := yaml.YAMLToJSON(manifest)
	if err != nil {
		return nil, err
	}
	var head metav1.PartialObjectMetadata
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, err
	}
	if head.Kind == "" || head.Name == "" {
		return nil, errors.New("it has no kind or no name")
	}
	o := &object{ref: Ref{head.GroupVersionKind().Group, head.Kind, head.Namespace, head.Name}, meta: head.ObjectMeta}
	if err := errors.Join(utiljson.Unmarshal(data, &o.content), o.parseTyped(data)); err != nil {
		return nil, fmt.Errorf("%s: %w", o.ref, err)
	}
	return o, nil
}

func (o *object) parseTyped(data []byte) error {
	switch o.ref.Group + "/" + o.ref.Kind {
	case "apps/DaemonSet", "apps/Deployment":
		var whole struct{ Spec workloadSpec }
		err := json.Unmarshal(data, &whole)
		o.workload = &whole.Spec
		fillDefaults(&o.workload.Template.Spec)
		return err
	case rbacv1.GroupName + "/Role", rbacv1.GroupName + "/ClusterRole":
		return json.Unmarshal(data, &o.role)
	case rbacv1.GroupName + "/RoleBinding", rbacv1.GroupName + "/ClusterRoleBinding":
		return json.Unmarshal(data, &o.binding)
	case "/ConfigMap":
		if o.ref.Name != node.ConfigMapName {
			return nil
		}
		var configMap corev1.ConfigMap
		if err := json.Unmarshal(data, &configMap); err != nil {
			return err
		}
		return yaml.Unmarshal([]byte(configMap.Data[node.ConfigKey]), &o.agent)
	}
	return nil
}

func (o *object) component() node.Component {
	return node.Component(o.meta.Labels[node.LabelComponent])
}

func (o *object) pool() string { return o.meta.Labels[node.LabelPool] }

// keptFromPruning needs the marks of both Argo CD and Flux, since either may be in use.
func (o *object) keptFromPruning() bool {
	const flux = "kustomize.toolkit.fluxcd.io/prune"
	return strings.Contains(o.meta.Annotations["argocd.argoproj.io/sync-options"], "Prune=false") &&
		(o.meta.Annotations[flux] == "disabled" || o.meta.Labels[flux] == "disabled")
}

// containers lists a pod's init and main containers.
func containers(pod *corev1.PodSpec) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}
