package policy

// Child is Workload, as the operator's newer sections embed it.
type Child = Workload

// Extra is one of MindCluster's optional programs. It is off unless managed is true.
type Extra struct {
	Child `json:",inline"`
	// Flags sets single flags of the program, by name and without dashes, and keeps the
	// generated rest. Each is checked against the image's release. It cannot be used
	// with commandSpec.
	Flags map[string]string `json:"flags,omitempty"`
	// LogRotate becomes the program's log flags.
	LogRotate LogRotate `json:"logRotate,omitzero"`
	// Config is merged, key by key, into the program's ConfigMap. The infer operator has
	// the key fault_handling, and the RDMA plugin config.json.
	Config map[string]string `json:"config,omitempty"`
}

// Admission configures Volcano's admission webhook.
type Admission struct {
	// Enabled renders the webhook. Under flavor mindcluster it also needs volcano.version.
	// Unset, it is true only under flavor vnpu.
	Enabled *bool `json:"enabled,omitempty"`
	// ImageSpec names the webhook's image, which needs openssl. Unset, it is Volcano's own.
	ImageSpec Image `json:"imageSpec,omitzero"`
	// InitImageSpec names the image that hands the log directory to the program's user.
	// It needs chown.
	InitImageSpec Image `json:"initImageSpec,omitzero"`
	// Flags sets single flags of the program, by name and without dashes, and keeps the
	// generated rest. Each is checked against the image's version.
	Flags map[string]string `json:"flags,omitempty"`
	// Log becomes the program's log flags.
	Log AdmissionLog `json:"log,omitzero"`
	// Resources are merged, key by key, over the main container's defaults.
	Resources Resources `json:"resources,omitzero"`

	Placement `json:",inline"`
}

// AdmissionLog says what the webhook logs. Without dir and file it logs only to its output.
type AdmissionLog struct {
	// Dir is a directory in the container for log files. On the host they land in
	// /var/log/mindx-dl/volcano-admission.
	Dir string `json:"dir,omitempty"`
	// File is one log file, in place of several in dir. A bare name is below dir.
	File string `json:"file,omitempty"`
	// Level is the verbosity (-v).
	Level *int32 `json:"level,omitempty"`
}

// HasWebhook reports whether the admission webhook is asked for. Policies of the operator have
// admission.enabled under every flavor, where it does nothing, so under ours it counts only beside version.
func (v Volcano) HasWebhook() bool {
	enabled := v.Admission.Enabled
	if v.Flavor == FlavorVNPU {
		return enabled == nil || *enabled
	}
	return v.Flavor == FlavorMindCluster && v.Version != "" && isTrue(enabled)
}
