// Package node is the contract between the rendered manifests and the programs
// that run on or look at nodes: label and annotation names, readiness reasons,
// chips, and the agent's configuration.
package node

import (
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// Labels on Nodes.
const (
	// LabelPresent marks a node with NPUs. Its value is the empty string, as
	// openFuyao's npu-feature-discovery writes it.
	LabelPresent = ascend.LabelPresent
	// LabelRuntime names the node's container engine, such as "containerd".
	LabelRuntime = ascend.LabelRuntime
	// LabelPool names the node's pool. Every node DaemonSet selects on it, and
	// carries it on itself and on its pods.
	LabelPool = "npu.openfuyao.com/pool"
	// LabelInitialized is "true" once the node's NPUs have been ready.
	LabelInitialized = "npu.openfuyao.com/initialized"
	// LabelMaintenance, with any value, keeps the pods that hold the devices
	// open (device plugin, NodeD, exporter) off the node.
	LabelMaintenance = "npu.openfuyao.com/maintenance"
)

// LabelComponent holds a Component, on every object of that component and on
// its pods.
const LabelComponent = "npu.openfuyao.com/component"

// Annotations on Nodes and pods.
const (
	// AnnotationEndpoint holds the kubelet's CRI endpoint, on the Node and on
	// that node's runtime pod. No pod template declares it: the agent owns it.
	AnnotationEndpoint = "openfuyao.com/container.runtime.endpoint"
	// AnnotationEndpointSource says where the agent found the endpoint.
	AnnotationEndpointSource = "npu.openfuyao.com/endpoint-source"
	// AnnotationReport holds a Report as JSON.
	AnnotationReport = "npu.openfuyao.com/report"
	// AnnotationPoolHash holds the Pool.Hash that the node was initialised under.
	AnnotationPoolHash = "npu.openfuyao.com/pool-hash"
	// AnnotationApprovedDriver, on a node's driver pod, approves an upgrade of
	// that node to exactly the version it holds. Its value is an Approval.
	AnnotationApprovedDriver = "npu.openfuyao.com/approved-driver-version"
)

// Annotations on rendered objects.
const (
	// AnnotationGenerated is "true" on every object that the renderer makes.
	AnnotationGenerated = "npu.openfuyao.com/generated"
	// AnnotationHash holds the SHA-256 of the rest of the object.
	AnnotationHash = "openfuyao.com/last-applied-hash"
	// AnnotationAllowEmpty is "true" on a DaemonSet whose pool may have no node.
	AnnotationAllowEmpty = "npu.openfuyao.com/allow-empty"
	// AnnotationConfigHash, on a pod template, holds the SHA-256 of the
	// rendered ConfigMaps that the pod reads.
	AnnotationConfigHash = "npu.openfuyao.com/config-hash"
)

// DefaultPool is the pool of every NPU node that no named pool selects.
const DefaultPool = "default"

// DefaultGateTaint is the key of the taint that keeps pods off a node until its
// NPUs are ready. Its effect is only ever NoSchedule.
const DefaultGateTaint = "npu.openfuyao.com/not-ready"

// Component is a part of the stack, named after its section of the policy.
type Component = catalog.Name

// The components.
const (
	Agent        = catalog.Agent
	Driver       = catalog.Driver
	OCIRuntime   = catalog.OCIRuntime
	DevicePlugin = catalog.DevicePlugin
	Trainer      = catalog.Trainer
	NodeD        = catalog.NodeD
	VCController = catalog.VCController
	VCScheduler  = catalog.VCScheduler
	ClusterD     = catalog.ClusterD
	RSController = catalog.RSController
	Exporter     = catalog.Exporter
	MindIOTFT    = catalog.MindIOTFT
	MindIOACP    = catalog.MindIOACP
)
