package diff

import (
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/poddefaults"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// object is a manifest. Beside its plain content it has a typed view, if it is
// of a kind whose meaning the report depends on.
type object struct {
	ref     kinds.ID
	meta    metav1.ObjectMeta
	content map[string]any

	workload *workload
	role     *rbacv1.ClusterRole
	binding  *rbacv1.ClusterRoleBinding
	agent    *node.Config
}

// workload has the server's defaults in its template, and the settings that decide
// how its pods are replaced. Those that its kind lacks are as if unset.
type workload struct {
	kinds.Workload
	updateStrategy appsv1.DaemonSetUpdateStrategy
	strategy       appsv1.DeploymentStrategy
	replicas       int32
	paused         bool
}

func parseWorkload(typed kinds.Object, data []byte) (*workload, error) {
	if err := json.Unmarshal(data, typed); err != nil {
		return nil, err
	}
	w := &workload{replicas: 1}
	w.Workload, _ = kinds.WorkloadOf(typed)
	poddefaults.Fill(&w.Template.Spec) // So that spelling out a default counts as no restart.
	switch typed := typed.(type) {
	case *appsv1.DaemonSet:
		w.updateStrategy = typed.Spec.UpdateStrategy
	case *appsv1.Deployment:
		w.strategy, w.paused = typed.Spec.Strategy, typed.Spec.Paused
		if typed.Spec.Replicas != nil {
			w.replicas = *typed.Spec.Replicas
		}
	}
	return w, nil
}

// side is the old or the new set of objects.
type side map[kinds.ID]*object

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
	o := &object{ref: kinds.IDOf(&head), meta: head.ObjectMeta}
	if err := errors.Join(utiljson.Unmarshal(data, &o.content), o.parseTyped(data)); err != nil {
		return nil, fmt.Errorf("%s: %w", o.ref, err)
	}
	return o, nil
}

func (o *object) parseTyped(data []byte) (err error) {
	kind, _ := kinds.Find(o.ref.GroupKind())
	if kind.HasPods() {
		o.workload, err = parseWorkload(kind.New(), data)
		return err
	}
	switch kind.GroupKind {
	case kinds.Role, kinds.ClusterRole:
		return json.Unmarshal(data, &o.role)
	case kinds.RoleBinding, kinds.ClusterRoleBinding:
		return json.Unmarshal(data, &o.binding)
	case kinds.ConfigMap:
		if o.ref.Name != node.ConfigMapName {
			return nil
		}
		var configMap corev1.ConfigMap
		if err := json.Unmarshal(data, &configMap); err != nil {
			return err
		}
		return o.parseAgent(configMap.Data)
	}
	return nil
}

func (o *object) parseAgent(data map[string]string) error {
	var settings node.Settings
	err := errors.Join(yaml.Unmarshal([]byte(data[node.ConfigKey]), &o.agent), yaml.Unmarshal([]byte(data[node.SettingsKey]), &settings))
	if o.agent != nil {
		o.agent.SetSettings(settings)
	}
	return err
}

func (o *object) component() node.Component {
	return node.Component(o.meta.Labels[node.LabelComponent])
}

func (o *object) pool() string { return o.meta.Labels[node.LabelPool] }

func (s side) has(component node.Component) bool {
	for _, o := range s {
		if o.component() == component {
			return true
		}
	}
	return false
}

// agent returns the agent's configuration, or nil if the agent is not rendered.
func (s side) agent() *node.Config {
	for _, o := range s {
		if o.agent != nil {
			return o.agent
		}
	}
	return nil
}
