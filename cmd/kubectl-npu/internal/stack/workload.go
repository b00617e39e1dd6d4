package stack

import (
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Role is what a component does on a node.
type Role int

// The roles.
const (
	// Service runs once in the cluster.
	Service Role = iota
	// DeviceUser holds the devices open, and keeps off a node in maintenance.
	DeviceUser
	// Installer changes the host.
	Installer
	// Reporter is the agent.
	Reporter
)

type component struct {
	name node.Component
	role Role
	// workloads are its names under openFuyao's operator and MindCluster; a trailing * stands for any suffix.
	workloads []string
	// image is the last element of its image's repository, where no other component shares it.
	image string
}

var components = []component{
	{node.Agent, Reporter, nil, ""},
	{node.Driver, Installer, []string{"npu-driver"}, "npu-driver-installer"},
	{node.OCIRuntime, Installer, []string{"ascend-runtime-*"}, "npu-container-toolkit"},
	{node.DevicePlugin, DeviceUser, []string{"ascend-device-plugin*"}, "ascend-k8sdeviceplugin"},
	{node.NodeD, DeviceUser, []string{"noded"}, "noded"},
	{node.Exporter, DeviceUser, []string{"npu-exporter*"}, "npu-exporter"},
	{node.MindIOTFT, Installer, []string{"mindio-tft"}, ""},
	{node.MindIOACP, Installer, []string{"mindio-acp"}, ""},
	{node.VCScheduler, Service, []string{"volcano-scheduler"}, "vc-scheduler"},
	{node.VCController, Service, []string{"volcano-controllers"}, "vc-controller-manager"},
	{node.ClusterD, Service, []string{"clusterd"}, "clusterd"},
	{node.Trainer, Service, []string{"ascend-operator-manager"}, "ascend-operator"},
	{node.RSController, Service, []string{"resilience-controller"}, "resilience-controller"},
}

// Components lists the components that the operator had, those on nodes first, and
// then any other that one of the workloads belongs to.
func Components(workloads ...Workload) []node.Component {
	names := make([]node.Component, len(components))
	for i, c := range components {
		names[i] = c.name
	}
	for _, w := range workloads {
		if name := w.Component(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// RoleOf returns a component's role. An unknown one is a Service.
func RoleOf(name node.Component) Role {
	if i := slices.IndexFunc(components, func(c component) bool { return c.name == name }); i >= 0 {
		return components[i].role
	}
	return Service
}

// Workload is a DaemonSet or a Deployment.
type Workload struct {
	*metav1.ObjectMeta
	Selector *metav1.LabelSelector
	Template *corev1.PodTemplateSpec
	// Exactly one of these is set.
	DaemonSet  *appsv1.DaemonSet
	Deployment *appsv1.Deployment
}

// Workloads puts both kinds in one list.
func Workloads(daemonSets []*appsv1.DaemonSet, deployments []*appsv1.Deployment) []Workload {
	all := make([]Workload, 0, len(daemonSets)+len(deployments))
	for _, d := range daemonSets {
		all = append(all, Workload{ObjectMeta: &d.ObjectMeta, Selector: d.Spec.Selector, Template: &d.Spec.Template, DaemonSet: d})
	}
	for _, d := range deployments {
		all = append(all, Workload{ObjectMeta: &d.ObjectMeta, Selector: d.Spec.Selector, Template: &d.Spec.Template, Deployment: d})
	}
	return all
}

// ID identifies the workload.
func (w Workload) ID() kinds.ID {
	if w.DaemonSet != nil {
		return kinds.NewID(kinds.DaemonSet, w.Namespace, w.Name)
	}
	return kinds.NewID(kinds.Deployment, w.Namespace, w.Name)
}

func (w Workload) String() string { return w.ID().String() }

// Pool is the pool that a node DaemonSet serves, or "".
func (w Workload) Pool() string { return w.Labels[node.LabelPool] }

// PodSelector is the selector in the form that list requests take.
func (w Workload) PodSelector() string { return metav1.FormatLabelSelector(w.Selector) }

// Component says which component the workload is: by its label or, for one
// that was not rendered, by its name or image. It is "" for anything else.
func (w Workload) Component() node.Component {
	if name := ComponentOf(w); name != "" {
		return name
	}
	for _, c := range components {
		if (c.role == Service) != (w.Deployment != nil) {
			continue
		}
		named := slices.ContainsFunc(c.workloads, func(pattern string) bool {
			matched, _ := path.Match(pattern, w.Name) // The patterns above are well-formed.
			return matched
		})
		if named || c.image != "" && w.RunsImage(c.image) {
			return c.name
		}
	}
	return ""
}

// RunsImage says whether a main container's repository ends in name.
func (w Workload) RunsImage(name string) bool {
	return slices.ContainsFunc(w.Template.Spec.Containers, func(c corev1.Container) bool {
		base := path.Base(c.Image)
		return base == name || strings.HasPrefix(base, name+":") || strings.HasPrefix(base, name+"@")
	})
}
