// Package policy holds the NPUClusterPolicy API: its types, and their decoding,
// defaults and validation.
//
// A field's comment is its help in `npu-render explain`, the schema and the
// policy reference. Struct tags beside the json tag state the rules once, for
// the decoder and for those three:
//
//	default:"v"   the value of an absent field; not applied inside pools, which inherit
//	enum:"a,b"    the allowed values
//	min, max      the allowed range of a number
//	required:""   the field must be set
//	lenient:""    unknown keys below the field are dropped
//	merge:"F"     a pool's list is merged into the cluster-wide one by its entries'
//	              Go field F, or appended for merge:"append"; other lists are replaced
package policy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
)

// The policy's identity.
const (
	APIVersion = "npu.openfuyao.com/v1"
	Kind       = "NPUClusterPolicy"
)

// NPUClusterPolicy describes the Ascend stack of one cluster.
type NPUClusterPolicy struct {
	// APIVersion is npu.openfuyao.com/v1.
	APIVersion string `json:"apiVersion" required:"" enum:"npu.openfuyao.com/v1"`
	// Kind is NPUClusterPolicy.
	Kind string `json:"kind" required:"" enum:"NPUClusterPolicy"`
	// Metadata identifies the policy to kustomize and kpt. None of it reaches the output.
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	// Spec describes the stack. A section that is left out is the same as an empty one.
	Spec Spec `json:"spec" required:""`
	// Status is what the operator wrote into an exported policy. It is dropped.
	Status Status `json:"status,omitzero" lenient:""`
}

// Status is the part of the operator's status that matters to a migration.
type Status struct {
	// Namespace is where the operator ran the driver, runtime and MindIO pods.
	// One that differs from spec.namespace draws a warning.
	Namespace string `json:"namespace,omitempty"`
}

// Spec is the whole stack.
type Spec struct {
	// Release is the MindCluster release, v6.0.0 to v26.2.1. It picks the default
	// images, and the flags of an image whose tag names no release. A component's
	// own tag wins.
	Release string `json:"release,omitempty" default:"v7.3.0"`
	// Namespace holds the agent, driver, runtime and MindIO pods. The other
	// namespaces are compiled into MindCluster's programs.
	Namespace string `json:"namespace,omitempty" default:"npu-system"`
	// KubernetesVersion is the cluster's version, such as "1.34". Unset, only what
	// 1.25 serves is rendered. From 1.30 the agent gets its admission policy.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// Images holds the settings for every image at once: mirror, pull secrets, digests.
	Images Images `json:"images,omitzero"`
	// Host says where things are on the NPU nodes. A pool can override it.
	Host Host `json:"host,omitzero"`
	// Operator holds the name of the RuntimeClass.
	Operator Operator `json:"operator,omitzero"`
	// DaemonSets holds settings for every DaemonSet. It never touches a Deployment, and
	// its nodeSelector and tolerations leave out the agent, which runs on every node.
	DaemonSets DaemonSets `json:"daemonsets,omitzero"`
	// Agent is npu-agent, which labels nodes, finds their runtime endpoint and
	// reports NPU readiness.
	Agent Agent `json:"agent,omitzero"`

	NodeSections `json:",inline"`

	// Trainer is the Ascend operator, which turns AscendJobs into pods.
	Trainer Trainer `json:"trainer,omitzero"`
	// ClusterD merges the nodes' fault reports and coordinates job recovery.
	ClusterD Program `json:"clusterd,omitzero"`
	// RSController is the resilience controller, which MindCluster retired in 7.3.0.
	RSController Program `json:"rscontroller,omitzero"`
	// Volcano holds what Volcano's programs share, and its webhook.
	Volcano Volcano `json:"volcano,omitzero"`
	// VCController is Volcano's controller manager.
	VCController VCController `json:"vccontroller,omitzero"`
	// VCScheduler is Volcano's scheduler, with MindCluster's NPU plugin.
	VCScheduler VCScheduler `json:"vcscheduler,omitzero"`

	// Pools split the NPU nodes into sets with settings and DaemonSets of their
	// own. Nodes that no pool selects are in the pool named default.
	Pools []Pool `json:"pools,omitempty"`
	// Patches are kustomize's inline patches. They are applied in order, after
	// every other setting and before hashing.
	Patches []Patch `json:"patches,omitempty"`
	// Tests names the images of `kubectl npu test`. The level devices needs no image of yours.
	Tests Tests `json:"tests,omitzero"`
	// IgnoreWarnings lists the codes of warnings and notes to silence. Errors
	// cannot be silenced.
	IgnoreWarnings []string `json:"ignoreWarnings,omitempty"`

	// VNPU is openFuyao's virtual NPU stack, which cuts cards for Volcano's flavor vnpu. It is
	// off unless managed is true. A pool can override its node parts.
	VNPU VNPU `json:"vnpu,omitzero"`
	// DRA is openFuyao's driver for dynamic resource allocation, which serves resource claims.
	// It is off unless managed is true. A pool can override its node parts.
	DRA DRA `json:"dra,omitzero"`
	// InferOperator is MindCluster's operator of inference services, from 26.0.0. It is off
	// unless managed is true.
	InferOperator Extra `json:"inferOperator,omitzero"`
	// RDMADevicePlugin offers a node's RDMA network cards to several pods, from MindCluster
	// 26.1.0. It is off unless managed is true. A pool can override it.
	RDMADevicePlugin Extra `json:"rdmaDevicePlugin,omitzero"`
}

// Images holds the settings that reach every container of every pod.
type Images struct {
	// Mirror replaces the registry of every image and keeps its path. It is a host,
	// with an optional port and path: registry.example.com:5000/npu.
	Mirror string `json:"mirror,omitempty"`
	// OS picks the images' base system in the releases whose tags end in one, from
	// v26.1.0. With ubuntu22.04, Volcano's images are those on Alpine. A tag that you
	// write yourself is left as it is.
	OS string `json:"os,omitempty" enum:"ubuntu22.04,openeuler24.03"`
	// PullSecrets names Secrets to put on every pod. They must exist in each of the
	// stack's namespaces.
	PullSecrets []string `json:"pullSecrets,omitempty"`
	// Digests pins images. A key is a reference as it is before mirroring; its value
	// is the sha256 digest.
	Digests map[string]string `json:"digests,omitempty"`
	// RequireDigests makes an image without a digest an error.
	RequireDigests bool `json:"requireDigests,omitempty"`
}

// Operator holds the settings of the operator that the renderer replaces.
type Operator struct {
	// RuntimeClass is the name of the RuntimeClass, and of its handler in the
	// container engine.
	RuntimeClass string `json:"runtimeClass,omitempty" default:"ascend"`
	// ImageSpec has no effect: no operator runs.
	ImageSpec Image `json:"imageSpec,omitzero"`
}

// DaemonSets holds the settings that every DaemonSet shares.
type DaemonSets struct {
	// Labels go on each DaemonSet and its pods. They may not contradict a selector.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations go on each DaemonSet and its pods.
	Annotations map[string]string `json:"annotations,omitempty"`
	Placement   `json:",inline"`
	// ImageSpec has no effect.
	ImageSpec Image `json:"imageSpec,omitzero"`
}

// Agent configures npu-agent.
type Agent struct {
	Workload `json:",inline"`
	// Flags sets single flags of npu-agent, by name and without dashes, and keeps the generated
	// rest. It cannot be used with commandSpec.
	Flags map[string]string `json:"flags,omitempty"`
	// NodeLabels says whether the agent writes the presence labels. Set it to false
	// where another program does. The pool label is written either way.
	NodeLabels *bool `json:"nodeLabels,omitempty" default:"true"`
	// Gate says what the agent does with the gate taint: startup removes it once the
	// NPUs are ready, continuous also puts it back while they are not, and none
	// leaves it alone.
	Gate node.Gate `json:"gate,omitempty" default:"startup" enum:"startup,continuous,none"`
	// GateTaint is the key of the gate taint. The node DaemonSets tolerate it.
	GateTaint string `json:"gateTaint,omitempty" default:"npu.openfuyao.com/not-ready"`
	// PodMonitor renders a PodMonitor for the agent's metrics. It needs the
	// Prometheus operator's CRDs.
	PodMonitor Switch `json:"podMonitor,omitzero"`
	// PrometheusRule renders alert rules on the agent's metrics. It needs the
	// Prometheus operator's CRDs.
	PrometheusRule Switch `json:"prometheusRule,omitzero"`
}

// Switch turns an optional feature on.
type Switch struct {
	// Enabled turns the feature on.
	Enabled *bool `json:"enabled,omitempty"`
	// Labels go on a monitor, a set of rules or the dashboard, so that your Prometheus
	// or Grafana selects it.
	Labels map[string]string `json:"labels,omitempty"`
	// Interval is the time between a monitor's scrapes, or between evaluations of the
	// rules, such as 30s. Unset, it is your Prometheus's own.
	Interval string `json:"interval,omitempty"`
}

// On reports whether the feature is enabled.
func (s Switch) On() bool { return s.Enabled != nil && *s.Enabled }

// Patch is one of kustomize's inline patches.
type Patch struct {
	// Patch is the text of a strategic merge patch or of a JSON 6902 patch.
	Patch string `json:"patch" required:""`
	// Target selects the objects to patch. Without it, a strategic merge patch goes
	// to the object that it names.
	Target *PatchTarget `json:"target,omitempty"`
}

// PatchTarget selects rendered objects, as kustomize does. Group, version, kind,
// name and namespace are regular expressions that must match the whole value.
type PatchTarget struct {
	// Group is the object's API group.
	Group string `json:"group,omitempty"`
	// Version is the object's API version.
	Version string `json:"version,omitempty"`
	// Kind is the object's kind.
	Kind string `json:"kind,omitempty"`
	// Name is the object's name; ascend-device-plugin.* covers every pool's.
	Name string `json:"name,omitempty"`
	// Namespace is the object's namespace.
	Namespace string `json:"namespace,omitempty"`
	// LabelSelector is a label selector, such as npu.openfuyao.com/component=nodeD.
	LabelSelector string `json:"labelSelector,omitempty"`
	// AnnotationSelector is a selector on annotations, in the same syntax.
	AnnotationSelector string `json:"annotationSelector,omitempty"`
}
