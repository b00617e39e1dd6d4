package policy

import "github.com/npu-render/npu-render/fn/node"

// NodeSections are the components that run on each NPU node. A pool can override
// any of them.
type NodeSections struct {
	// Driver installs the NPU driver and firmware on a node that has none.
	Driver Driver `json:"driver,omitzero"`
	// OCIRuntime installs the Ascend runtime and registers it with the container engine.
	OCIRuntime OCIRuntime `json:"ociRuntime,omitzero"`
	// DevicePlugin offers the NPUs to the kubelet and reports their health.
	DevicePlugin DevicePlugin `json:"devicePlugin,omitzero"`
	// NodeD reports faults of the server's hardware.
	NodeD NodeD `json:"nodeD,omitzero"`
	// Exporter serves the NPUs' Prometheus metrics.
	Exporter Exporter `json:"exporter,omitzero"`
	// MindIOTFT places MindIO's fault-recovery library on the node.
	MindIOTFT Workload `json:"mindiotft,omitzero"`
	// MindIOACP places MindIO's checkpoint library on the node.
	MindIOACP MindIOACP `json:"mindioacp,omitzero"`
}

// Flagged is a workload whose program takes flags.
type Flagged struct {
	Workload `json:",inline"`
	// Flags sets single flags of the program, by name and without dashes, and keeps the
	// generated rest. Each is checked against the image's release. It cannot be used
	// with commandSpec.
	Flags map[string]string `json:"flags,omitempty"`
}

// Program is one of MindCluster's own programs.
type Program struct {
	Flagged `json:",inline"`
	// LogRotate becomes the program's log flags.
	LogRotate LogRotate `json:"logRotate,omitzero"`
}

// Driver configures the driver's installer.
type Driver struct {
	Workload `json:",inline"`
	// Flags sets single flags of npu-setup, by name and without dashes, and keeps the generated
	// rest. It cannot be used with commandSpec.
	Flags map[string]string `json:"flags,omitempty"`
	// InitImageSpec names the image that holds the catalogue of driver packages.
	InitImageSpec Image `json:"initImageSpec,omitzero"`
	// LogRotate becomes the installer's log flags.
	LogRotate LogRotate `json:"logRotate,omitzero"`
	// Version is the driver version, such as 25.5.0; DRIVER_VERSION in env means the
	// same. A node that has another version keeps it until its upgrade is approved.
	Version string `json:"version,omitempty"`
	// Source says where packages may come from: auto looks on the host and then
	// downloads; local never downloads packages or prerequisites; packages downloads
	// only the URLs in packages. The default is auto, or local when images.mirror is set.
	Source string `json:"source,omitempty" enum:"auto,local,packages"`
	// Packages says where to download the packages of this version.
	Packages []DriverPackage `json:"packages,omitempty"`
}

// DriverPackage is a download of the driver and firmware for one chip and architecture.
type DriverPackage struct {
	// Chip is the chip family.
	Chip node.Chip `json:"chip" required:"" enum:"310,310B,310P,910,910B,A3,A5"`
	// Arch is the node's architecture.
	Arch string `json:"arch" required:"" enum:"amd64,arm64"`
	// URL is an https address, or an http address if sha256 is given.
	URL string `json:"url" required:""`
	// SHA256 is the download's checksum, in hexadecimal.
	SHA256 string `json:"sha256,omitempty"`
}

// OCIRuntime configures the installer of the Ascend runtime.
type OCIRuntime struct {
	Workload `json:",inline"`
	// Flags sets single flags of npu-setup, by name and without dashes, and keeps the generated
	// rest. It cannot be used with commandSpec.
	Flags map[string]string `json:"flags,omitempty"`
	// InitRuntimeImageSpec names the image that holds the Ascend runtime.
	InitRuntimeImageSpec Image `json:"initRuntimeImageSpec,omitzero"`
	// InitConfigImageSpec names the image of the init container that inspects the
	// engine's configuration.
	InitConfigImageSpec Image `json:"initConfigImageSpec,omitzero"`
	// Interval is the number of seconds between checks that the handler is still there.
	Interval *int32 `json:"interval,omitempty" default:"300" min:"60" max:"1800"`
	// Default also makes the Ascend runtime the engine's default runtime.
	Default *bool `json:"default,omitempty" default:"false"`
	// Restart says when the engine may be restarted: only while no job holds an NPU
	// (idle), always, or never.
	Restart string `json:"restart,omitempty" default:"idle" enum:"idle,always,never"`
	// ExistingClass is the RuntimeClass that reaches the Ascend runtime where this
	// section is unmanaged. Unset, the device plugin runs under the engine's default.
	ExistingClass string `json:"existingClass,omitempty"`
}

// DevicePlugin configures the device plugin.
type DevicePlugin struct {
	Program `json:",inline"`
	// InitImageSpec names the image that waits for the driver. It needs a shell.
	InitImageSpec Image `json:"initImageSpec,omitzero"`
}

// NodeD configures NodeD.
type NodeD struct {
	Program `json:",inline"`
	// HeartbeatInterval is the number of seconds between reports (-reportInterval).
	HeartbeatInterval *int32 `json:"heartbeatInterval,omitempty" default:"5" min:"1" max:"300"`
	// PollInterval is the number of seconds between hardware checks (-monitorPeriod).
	PollInterval *int32 `json:"pollInterval,omitempty" default:"60" min:"60" max:"600"`
	// ContainerSnapshot gives NodeD the host's processes, and the mounts of the engine
	// and of CRIU, so that it can snapshot containers.
	ContainerSnapshot Switch `json:"containerSnapshot,omitzero"`
}

// Exporter configures the NPU exporter.
type Exporter struct {
	Program `json:",inline"`
	// ServiceMonitor renders a ServiceMonitor for every pool's exporters, in the
	// exporter's namespace. It needs the Prometheus operator's CRDs.
	ServiceMonitor Switch `json:"serviceMonitor,omitzero"`
	// PrometheusRule renders alert rules on the cards' health, links and memory. It
	// needs the Prometheus operator's CRDs, and the labels that serviceMonitor adds.
	PrometheusRule Switch `json:"prometheusRule,omitzero"`
	// Dashboard renders a Grafana dashboard, in a ConfigMap for Grafana's sidecar. It
	// shows what serviceMonitor and agent.podMonitor collect.
	Dashboard Switch `json:"dashboard,omitzero"`
}

// MindIOACP configures MindIO ACP.
type MindIOACP struct {
	Workload `json:",inline"`
	// Flags sets single flags of npu-setup, by name and without dashes, and keeps the generated
	// rest. It cannot be used with commandSpec.
	Flags map[string]string `json:"flags,omitempty"`
	// Version is the version of the library to place. Unset, it is whichever the image holds.
	Version string `json:"version,omitempty"`
}

// Trainer configures the Ascend operator.
type Trainer struct {
	Program `json:",inline"`
	// InitImageSpec names the image that hands the log directory to the program's user.
	// It needs chown.
	InitImageSpec Image `json:"initImageSpec,omitzero"`
}

// The values of Volcano.Flavor.
const (
	FlavorMindCluster = "mindcluster"
	FlavorVNPU        = "vnpu"
	FlavorExternal    = "external"
)

// Volcano holds what Volcano's programs share.
type Volcano struct {
	// Flavor is mindcluster for MindCluster's build, vnpu for openFuyao's build of 1.15, which
	// books vNPUs and picks no whole cards, or external for a Volcano that you deploy yourself,
	// CRDs included.
	Flavor string `json:"flavor,omitempty" default:"mindcluster" enum:"mindcluster,vnpu,external"`
	// Version is "1.7", "1.9", "1.12" or "1.15". It picks the default images and the CRDs, and
	// must be one that the release ships unless you name the images. Unset, it is what the
	// scheduler's tag says, or else 1.9; under flavor vnpu, 1.15.
	Version string `json:"version,omitempty"`
	// RunAsUser is the user of the programs, and their pods' fsGroup. The stock
	// images can be run only by 9000, or 1000 under flavor vnpu, and by 0.
	RunAsUser *int64 `json:"runAsUser,omitempty" min:"0" max:"2147483647"`
	// RunAsGroup is the group of the programs. It wins over runAsUser for fsGroup.
	RunAsGroup *int64 `json:"runAsGroup,omitempty" min:"0" max:"2147483647"`
	// Admission is Volcano's webhook, which fills in and checks Volcano Jobs, queues and pod groups.
	Admission Admission `json:"admission,omitzero"`
}

// VolcanoProgram is one of Volcano's programs.
type VolcanoProgram struct {
	Flagged `json:",inline"`
	// InitImageSpec names the image that hands the log directory to the program's user.
	// It needs chown.
	InitImageSpec Image `json:"initImageSpec,omitzero"`
}

// VCController configures Volcano's controller manager.
type VCController struct {
	VolcanoProgram `json:",inline"`
	// ControllerResources is the retired name of resources.
	ControllerResources Resources `json:"controllerResources,omitzero"`
}

// VCScheduler configures Volcano's scheduler.
type VCScheduler struct {
	VolcanoProgram `json:",inline"`
	// SchedulerConfigMap is the whole text of volcano-scheduler.conf. Its NPU plugin's
	// name is made to fit the image, and wired settings that it leaves out are added.
	SchedulerConfigMap string `json:"schedulerConfigMap,omitempty"`
	// Arguments sets single init-params of the NPU plugin, such as grace-over-time, and
	// keeps the rest.
	Arguments map[string]string `json:"arguments,omitempty"`
	// PluginName pins the NPU plugin's name: its file under /plugins in the image,
	// without ".so". Unset, every name that the release may use is listed, and the
	// scheduler logs an error each cycle for those that it does not find.
	PluginName string `json:"pluginName,omitempty"`
	// SchedulerResources is the retired name of resources.
	SchedulerResources Resources `json:"schedulerResources,omitzero"`
}
