package policy

// The types in this file let a policy of the operator be read whole. Nothing is
// rendered from them, so their fields have no help of their own.

// VNPU is openFuyao's virtual NPU stack.
type VNPU struct {
	Managed               *bool `json:"managed,omitempty"`
	Placement             `json:",inline"`
	UpdateStrategy        string           `json:"updateStrategy,omitempty"`
	PriorityClassName     string           `json:"priorityClassName,omitempty"`
	NodeModeConfig        string           `json:"nodeModeConfig,omitempty"`
	VirtualTemplateConfig string           `json:"virtualTemplateConfig,omitempty"`
	ClientUpdate          Child            `json:"clientUpdate,omitzero"`
	DevicePlugin          VNPUDevicePlugin `json:"devicePlugin,omitzero"`
	Exporter              VNPUExporter     `json:"exporter,omitzero"`
}

// VNPUDevicePlugin is the virtual NPU stack's device plugin.
type VNPUDevicePlugin struct {
	Child            `json:",inline"`
	DeviceSplitCount int32 `json:"deviceSplitCount,omitempty"`
	LoggingConsole   *bool `json:"loggingConsole,omitempty"`
}

// VNPUExporter is the virtual NPU stack's exporter.
type VNPUExporter struct {
	Child          `json:",inline"`
	Port           int32  `json:"port,omitempty"`
	HTTPS          bool   `json:"https,omitempty"`
	ServiceMonitor Switch `json:"serviceMonitor,omitzero"`
}

// DRA is the dynamic resource allocation driver.
type DRA struct {
	Managed                       *bool `json:"managed,omitempty"`
	Placement                     `json:",inline"`
	DeviceProfile                 string           `json:"deviceProfile,omitempty"`
	DriverName                    string           `json:"driverName,omitempty"`
	KubeletRegistrarDirectoryPath string           `json:"kubeletRegistrarDirectoryPath,omitempty"`
	KubeletPluginsDirectoryPath   string           `json:"kubeletPluginsDirectoryPath,omitempty"`
	CDIRoot                       string           `json:"cdiRoot,omitempty"`
	HealthcheckPort               int32            `json:"healthcheckPort,omitempty"`
	NumDevices                    int32            `json:"numDevices,omitempty"`
	Kubeconfig                    string           `json:"kubeconfig,omitempty"`
	KubeAPIQPS                    string           `json:"kubeAPIQPS,omitempty"`
	KubeAPIBurst                  int32            `json:"kubeAPIBurst,omitempty"`
	FeatureGates                  string           `json:"featureGates,omitempty"`
	EnableHardVNPU                bool             `json:"enableHardVNPU,omitempty"`
	KubeletPlugin                 Child            `json:"kubeletPlugin,omitzero"`
	DeviceClasses                 DRADeviceClasses `json:"deviceClasses,omitzero"`
	SoftVNPU                      DRASoftVNPU      `json:"softVNPU,omitzero"`
	Webhook                       DRAWebhook       `json:"webhook,omitzero"`
}

// DRADeviceClasses are the driver's DeviceClasses.
type DRADeviceClasses struct {
	Managed   *bool            `json:"managed,omitempty"`
	Templates []DRADeviceClass `json:"templates,omitempty"`
}

// DRADeviceClass is one extra DeviceClass.
type DRADeviceClass struct {
	Name        string `json:"name,omitempty"`
	SelectorCEL string `json:"selectorCEL,omitempty"`
}

// DRASoftVNPU is the driver's soft partitioning.
type DRASoftVNPU struct {
	Managed                   *bool `json:"managed,omitempty"`
	Placement                 `json:",inline"`
	ShareCount                int32  `json:"shareCount,omitempty"`
	NPUProfileConfigPath      string `json:"npuProfileConfigPath,omitempty"`
	SoftShareDevConfigDir     string `json:"softShareDevConfigDir,omitempty"`
	SoftShareShmDir           string `json:"softShareShmDir,omitempty"`
	ChipCapabilitiesConfigMap string `json:"chipCapabilitiesConfigMap,omitempty"`
	ChipCapabilitiesNamespace string `json:"chipCapabilitiesNamespace,omitempty"`
	ProfileConfig             string `json:"profileConfig,omitempty"`
	ChipCapabilities          string `json:"chipCapabilities,omitempty"`
	VCANNRTInstaller          Child  `json:"vcannrtInstaller,omitzero"`
}

// DRAWebhook is the driver's webhook.
type DRAWebhook struct {
	Child             `json:",inline"`
	TLSCertFile       string `json:"tlsCertFile,omitempty"`
	TLSPrivateKeyFile string `json:"tlsPrivateKeyFile,omitempty"`
	Port              int32  `json:"port,omitempty"`
	CABundle          string `json:"caBundle,omitempty"`
	FailurePolicy     string `json:"failurePolicy,omitempty" enum:"Ignore,Fail"`
}
