package policy

import "slices"

// DRA is openFuyao's driver for dynamic resource allocation. As with the operator, kubeletPlugin,
// deviceClasses, softVNPU, its vcannrtInstaller and webhook are off if left out, and on if written, even as {}.
type DRA struct {
	// Managed switches the whole section on. Absent, it is false, or in a pool whatever the
	// cluster-wide section says. It needs Kubernetes 1.34.
	Managed   *bool `json:"managed,omitempty"`
	Placement `json:",inline"`
	// DeviceProfile is the plugin's --device-profile.
	DeviceProfile string `json:"deviceProfile,omitempty" default:"npu"`
	// DriverName names the driver, and replaces npu.huawei.com in every DeviceClass. It is cluster-wide.
	DriverName string `json:"driverName,omitempty" default:"npu.huawei.com"`
	// KubeletRegistrarDirectoryPath is where the plugin registers. Unset, it is plugins_registry
	// in host.kubeletRoot.
	KubeletRegistrarDirectoryPath string `json:"kubeletRegistrarDirectoryPath,omitempty"`
	// KubeletPluginsDirectoryPath holds the plugin's socket and checkpoint. Unset, it is plugins
	// in host.kubeletRoot.
	KubeletPluginsDirectoryPath string `json:"kubeletPluginsDirectoryPath,omitempty"`
	// CDIRoot is the directory in which the container engine looks for CDI files.
	CDIRoot string `json:"cdiRoot,omitempty" default:"/var/run/cdi"`
	// HealthcheckPort is the port of the plugin's gRPC health service. A negative number turns the service off.
	HealthcheckPort int32 `json:"healthcheckPort,omitempty" default:"-1"`
	// NumDevices is the plugin's --num-devices, if not 0.
	NumDevices int32 `json:"numDevices,omitempty"`
	// Kubeconfig is the path of a kubeconfig that you mount in the plugin's container.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// KubeAPIQPS is the plugin's --kube-api-qps.
	KubeAPIQPS string `json:"kubeAPIQPS,omitempty"`
	// KubeAPIBurst is the plugin's --kube-api-burst, if not 0.
	KubeAPIBurst int32 `json:"kubeAPIBurst,omitempty"`
	// FeatureGates is the plugin's --feature-gates.
	FeatureGates string `json:"featureGates,omitempty"`
	// EnableHardVNPU has no effect. A card's mode comes from softVNPU.profileConfig, or from the
	// node's label vnpu-mode.
	EnableHardVNPU bool `json:"enableHardVNPU,omitempty"`
	// KubeletPlugin publishes the cards in ResourceSlices, in place of a device plugin. It
	// changes on a node when you delete its pod there, unless updateStrategy says otherwise.
	KubeletPlugin Child `json:"kubeletPlugin,omitzero"`
	// DeviceClasses are what claims ask for. They are cluster-wide.
	DeviceClasses DRADeviceClasses `json:"deviceClasses,omitzero"`
	// SoftVNPU lets the plugin cut cards into vNPUs. Hard vNPUs need it too, because it holds their templates.
	SoftVNPU DRASoftVNPU `json:"softVNPU,omitzero"`
	// Webhook checks the driver's parameters in claims. It is cluster-wide.
	Webhook DRAWebhook `json:"webhook,omitzero"`
}

// DRADeviceClasses are the driver's DeviceClasses.
type DRADeviceClasses struct {
	// Managed renders the classes full, hard, elastic, fixed and best-effort, and the templates.
	Managed *bool `json:"managed,omitempty"`
	// Templates lists further classes to render.
	Templates []DRADeviceClass `json:"templates,omitempty"`
}

// DRADeviceClass is one extra DeviceClass.
type DRADeviceClass struct {
	// Name is the class's name. A class with the name of a built-in class replaces that one.
	Name string `json:"name,omitempty"`
	// SelectorCEL is the expression that selects its devices. Only the API server checks it.
	SelectorCEL string `json:"selectorCEL,omitempty"`
}

// DRASoftVNPU is the driver's soft partitioning.
type DRASoftVNPU struct {
	// Managed gives the plugin the flags, volumes and ConfigMaps of vNPUs.
	Managed   *bool `json:"managed,omitempty"`
	Placement `json:",inline"`
	// ShareCount is how many soft vNPUs each card can hold, from 1 to 63.
	ShareCount int32 `json:"shareCount,omitempty" default:"16"`
	// NPUProfileConfigPath is where the plugin reads profileConfig. The file's name must stay dra.config.
	NPUProfileConfigPath string `json:"npuProfileConfigPath,omitempty" default:"/etc/dra/dra.config"`
	// SoftShareDevConfigDir is the host directory for each soft vNPU's configuration.
	SoftShareDevConfigDir string `json:"softShareDevConfigDir,omitempty" default:"/etc/enpu"`
	// SoftShareShmDir is the host directory for the memory that a card's soft vNPUs share.
	SoftShareShmDir string `json:"softShareShmDir,omitempty" default:"/shared"`
	// ChipCapabilitiesConfigMap names the ConfigMap of templates that the plugin reads. If you
	// give another name, you must supply that ConfigMap.
	ChipCapabilitiesConfigMap string `json:"chipCapabilitiesConfigMap,omitempty" default:"vnpu-template-config"`
	// ChipCapabilitiesNamespace is that ConfigMap's namespace. Unset, it is spec.namespace.
	ChipCapabilitiesNamespace string `json:"chipCapabilitiesNamespace,omitempty"`
	// ProfileConfig is the text of dra.config: softShareMounts, and under nodes each card's mode.
	ProfileConfig string `json:"profileConfig,omitempty"`
	// ChipCapabilities is the text of capabilities.yaml, which lists each chip's hard vNPUs.
	ChipCapabilities string `json:"chipCapabilities,omitempty"`
	// VCANNRTInstaller keeps the library of soft vNPUs in /opt/xpu on the host. Its default
	// image follows the pool's chip.
	VCANNRTInstaller Child `json:"vcannrtInstaller,omitzero"`
}

// DRAWebhook is the driver's webhook.
type DRAWebhook struct {
	Child `json:",inline"`
	// SecretName names the TLS Secret in spec.namespace that is mounted at /tls. It is yours to
	// supply, unless certificate is set.
	SecretName string `json:"secretName,omitempty" default:"dra-webhook-tls"`
	// Certificate has cert-manager fill that Secret, and the configuration's caBundle.
	Certificate Certificate `json:"certificate,omitzero"`
	// TLSCertFile is the certificate's path in the container.
	TLSCertFile string `json:"tlsCertFile,omitempty" default:"/tls/tls.crt"`
	// TLSPrivateKeyFile is the key's path in the container.
	TLSPrivateKeyFile string `json:"tlsPrivateKeyFile,omitempty" default:"/tls/tls.key"`
	// Port is the port of the webhook and of its Service.
	Port int32 `json:"port,omitempty" default:"443"`
	// CABundle holds the certificates of the CA behind your Secret, as PEM or as base64 of that.
	CABundle string `json:"caBundle,omitempty"`
	// FailurePolicy says what becomes of a claim with parameters for the driver while the webhook is down.
	FailurePolicy string `json:"failurePolicy,omitempty" default:"Fail" enum:"Ignore,Fail"`
}

// Certificate asks for a Certificate of cert-manager, whose CRDs the cluster must have.
type Certificate struct {
	// IssuerRef names the issuer. The Certificate is rendered if its name is set.
	IssuerRef IssuerRef `json:"issuerRef,omitzero"`
}

// IssuerRef is cert-manager's reference to an issuer.
type IssuerRef struct {
	// Name is the issuer's name. An Issuer must be in spec.namespace.
	Name string `json:"name,omitempty"`
	// Kind is Issuer, ClusterIssuer, or the kind of an external issuer.
	Kind string `json:"kind,omitempty" default:"Issuer"`
	// Group is that kind's API group.
	Group string `json:"group,omitempty" default:"cert-manager.io"`
}

// On reports whether the section is switched on.
func (d DRA) On() bool { return isTrue(d.Managed) }

// On reports whether the plugin may cut cards.
func (s DRASoftVNPU) On() bool { return isTrue(s.Managed) }

// UsesDRA reports whether the section is on, cluster-wide or in any pool.
func (s *Spec) UsesDRA() bool {
	return s.DRA.On() || slices.ContainsFunc(s.Pools, func(p Pool) bool { return p.DRA.On() })
}
