package finding

import "slices"

// Code names a kind of finding. A released code keeps its name and meaning.
type Code string

// CodeInfo describes a code.
type CodeInfo struct {
	Code     Code
	Severity Severity
	Summary  string
	// Fix is the general advice; a finding may give more exact advice.
	Fix string
}

var codes []CodeInfo

func define(code Code, severity Severity, summary, fix string) Code {
	codes = append(codes, CodeInfo{code, severity, summary, fix})
	return code
}

// Codes lists every code.
func Codes() []CodeInfo { return slices.Clone(codes) }

// Lookup describes one code.
func Lookup(code Code) (CodeInfo, bool) {
	i := slices.IndexFunc(codes, func(info CodeInfo) bool { return info.Code == code })
	if i < 0 {
		return CodeInfo{}, false
	}
	return codes[i], true
}

// Reading the file.
var (
	Syntax = define("Syntax", Error,
		"The input is not well-formed YAML or JSON.",
		"Correct the file at the place given.")
	LimitExceeded = define("LimitExceeded", Error,
		"The input passes a limit on size, nesting, alias expansion, pools or output.",
		"Make the policy smaller.")
	NoPolicy = define("NoPolicy", Error,
		"The input holds no NPUClusterPolicy.",
		"Pass a file with apiVersion npu.openfuyao.com/v1 and kind NPUClusterPolicy; `npu-render init` writes one.")
	HelmValues = define("HelmValues", Error,
		"The input is the values file of the operator's Helm chart, which has another schema.",
		"Export the policy that the chart made: kubectl get npuclusterpolicy cluster -o yaml")
	MultiplePolicies = define("MultiplePolicies", Error,
		"The input holds more than one NPUClusterPolicy.",
		"Keep one policy for each cluster, and use pools for nodes that differ.")
	UnknownField = define("UnknownField", Error,
		"A key is not a field of the policy.",
		"Remove the key, or check its indentation.")
	DuplicateField = define("DuplicateField", Error,
		"A key appears twice in one mapping.",
		"Keep one of the two.")
	WrongType = define("WrongType", Error,
		"A value has the wrong type.",
		"Write a value of the type named; `npu-render explain` describes the field.")
	CurlyQuotes = define("CurlyQuotes", Error,
		"A key or value stands in typographic quotes, which YAML reads as part of the text.",
		`Replace them with straight quotes ("), or put straight quotes around them if they are meant.`)
	WideCharacter = define("WideCharacter", Warning,
		"A bare value holds a wide or no-break space where an ordinary one seems meant, so a comment or padding becomes part of it.",
		"Use an ordinary space, or put the value in quotes if it is meant.")
	StrayDocument = define("StrayDocument", Warning,
		"Beside the policy, the input has a document without a kind. Nothing in it is read.",
		"Remove the --- above it and move its fields into the policy, or delete the document.")
	FieldCase = define("FieldCase", Warning,
		"A key differs from a field's name in letter case only. It is read as that field.",
		"Write the field's own spelling.")
)

// Fields and values.
var (
	MissingField = define("MissingField", Error,
		"A field that is needed is not set.",
		"Set the field.")
	InvalidValue = define("InvalidValue", Error,
		"A value is outside what the field allows, or the API server would reject it.",
		"Change the value as the message says.")
	Unsupported = define("Unsupported", Error,
		"The policy asks for something that the operator allows, and that is not supported.",
		"Say the same in the way that the message gives.")
	RetiredField = define("RetiredField", Warning,
		"A field of older policies is used in place of its successor.",
		"Rename the field.")
	StatusNamespace = define("StatusNamespace", Warning,
		"An exported policy's status names another namespace than the one that will be rendered.",
		"To take over the running driver, runtime and MindIO pods, set spec.namespace to the status's; otherwise remove the status.")
	NoEffect = define("NoEffect", Warning,
		"A field is set but changes nothing in the output.",
		"Remove the field.")
	CannotWork = define("CannotWork", Warning,
		"A value is valid, but contradicts what the stack itself writes, or cannot be what is meant.",
		"Change the value as the message says.")
	SectionOff = define("SectionOff", Info,
		"A section that is switched off has settings, which are unused.",
		"Nothing needs doing; remove the settings, or switch the section on.")
	DriverVersion = define("DriverVersion", Error,
		"A managed driver has no version, or two different ones.",
		"Set driver.version, or set driver.managed to false if the hosts have their driver.")
	AgentUnmanaged = define("AgentUnmanaged", Warning,
		"The agent is switched off, so nothing labels the nodes or finds their runtime endpoint.",
		"Supply what the message lists, or set agent.managed to true.")
	MissingDependency = define("MissingDependency", Warning,
		"A component needs another that the policy does not deploy.",
		"Switch the other component on, or make sure that the cluster has it.")
	PluginConflict = define("PluginConflict", Error,
		"Two components that cannot share a node are managed in one pool, such as the device plugin and vNPU's or DRA's.",
		"Switch one of the two off in that pool.")
	InferredManifests = define("InferredManifests", Warning,
		"The policy uses vNPU or DRA, whose charts have not been seen, so parts of their manifests are inferred.",
		"Try them on a test cluster, and then silence this warning. The manual's page of assumptions lists each part.")
	RetiredComponent = define("RetiredComponent", Warning,
		"The resilience controller is deployed beside a MindCluster release that no longer has it.",
		"Set rscontroller.managed to false.")
)

// Images and versions.
var (
	InvalidImage = define("InvalidImage", Error,
		"An image reference, registry or digest is malformed.",
		"Write registry/repository:tag, with a lower-case repository.")
	UnpinnedImage = define("UnpinnedImage", Error,
		"images.requireDigests is set and an image has no digest.",
		"Add the image to images.digests.")
	AgentImage = define("AgentImage", Warning,
		"The agent's image is the default, which no registry serves, and no mirror is set.",
		"Use the programs that `make release` builds, or name an image that you have pushed in agent.imageSpec.")
	UnknownRelease = define("UnknownRelease", Warning,
		"An image's tag names no known release, so its flags, probes and RBAC are a guess.",
		"Use a tag that holds the release, or set spec.release to the one that the image was built from.")
	UnconfirmedRelease = define("UnconfirmedRelease", Warning,
		"The MindCluster release exists, but its source and manifests have not been seen.",
		"Try it on a test cluster and then silence this warning, or use the release that the message names.")
	EndOfMaintenance = define("EndOfMaintenance", Info,
		"The vendor maintains the policy's release for less long than the newest. Only validate gives this note.",
		"Plan a move to the newest release; `npu-render explain release` has the dates.")
	MixedReleases = define("MixedReleases", Warning,
		"Components come from different MindCluster releases, which the vendor does not support.",
		"Use one release for all of them.")
	DriverCompatibility = define("DriverCompatibility", Warning,
		"The driver version or chip is outside the vendor's table for the MindCluster release.",
		"Choose a driver and a release that the vendor pairs.")
	KubernetesCompatibility = define("KubernetesCompatibility", Warning,
		"kubernetesVersion is outside the range that Volcano or MindCluster states.",
		"Choose a version that covers your cluster, or silence this warning once you have tried the pair.")
	StockVolcano = define("StockVolcano", Warning,
		"A Volcano image is not MindCluster's build, so it lacks the NPU plugin and patches.",
		"Use MindCluster's image, whose tag is like v1.9.0-v7.3.0.")
	ImageUser = define("ImageUser", Warning,
		"Volcano is to run as a user who may not run the programs in the vendor's images.",
		"Use that user or 0, or an image that was built for this user.")
	VolcanoCRDs = define("VolcanoCRDs", Warning,
		"The scheduler's tag names a Volcano whose CRDs are not rendered: an unknown one, or 1.12 without volcano.version.",
		"Apply the CRDs from the manifest that ships with your Volcano image, then silence this warning.")
)

// Command lines and pods.
var (
	UnknownFlag = define("UnknownFlag", Error,
		"A flag is not defined by the image's release, so the program would exit at start.",
		"Remove the flag, or use a release that defines it.")
	FlagValue = define("FlagValue", Error,
		"A flag has a value that the program rejects or misreads.",
		"Change the value as the message says.")
	FlagConflict = define("FlagConflict", Error,
		"Flags are combined in a way that the program rejects.",
		"Change one of the flags.")
	FlagsWithCommand = define("FlagsWithCommand", Error,
		"A section has both flags and commandSpec.",
		"Move the flags into commandSpec, or remove commandSpec.")
	UncheckedCommand = define("UncheckedCommand", Warning,
		"A command line, or a flag on it, could not be checked.",
		"Use flags in place of commandSpec, or call the program with plain words as the script's last statement.")
	WiredSetting = define("WiredSetting", Warning,
		"Two settings that must agree do not.",
		"Remove the explicit value, so that it is derived, or change the other side.")
	SchedulerConfig = define("SchedulerConfig", Error,
		"The Volcano scheduler's configuration is malformed.",
		"Correct it, or remove schedulerConfigMap to get the default.")
	RDMAConfig = define("RDMAConfig", Error,
		"The RDMA plugin's config.json is malformed. The plugin would only log that, and look healthy.",
		"Correct rdmaDevicePlugin.config[config.json].")
	PartitionConfig = define("PartitionConfig", Error,
		"A file that says how vNPU or DRA cuts the cards is malformed.",
		"Correct it, or remove the field to get the default.")
	AmbiguousResource = define("AmbiguousResource", Warning,
		"An RDMA resource is under huawei.com/, where MindCluster takes whichever resource it meets first for a pod's NPU.",
		"Set another resourcePrefix in rdmaDevicePlugin.config[config.json], such as rdma, and have jobs ask for the new name.")
	ProbeWithoutPort = define("ProbeWithoutPort", Error,
		"A probe aims at a port on which the program does not listen, so the pod would be killed or never ready.",
		"Remove the probe, or switch the health port on where the release has one.")
	MissingVolume = define("MissingVolume", Error,
		"A mount names a volume that the pod does not have.",
		"Add the volume to volumeSpec.volumes.")
	MovedHostPath = define("MovedHostPath", Info,
		"On hosts that are already set up, a directory that jobs share with a component is not at the vendor's path.",
		"Have jobs mount the new path, or keep the old one by replacing the volume in volumeSpec.")
	DriverNotMounted = define("DriverNotMounted", Warning,
		"The driver is in another directory than the one that the Ascend runtime mounts into jobs.",
		"On each host, bind-mount it at /usr/local/Ascend/driver (a symlink does not do), then silence this warning.")
	RequestAboveLimit = define("RequestAboveLimit", Error,
		"A resource request is above its limit, counting the defaults.",
		"Set both the request and the limit.")
	SelectorLabel = define("SelectorLabel", Error,
		"A label contradicts a selector, or a selector would match another workload's pods.",
		"Use another label; to change the selector itself, set selectorLabels.")
	UnsafeRollout = define("UnsafeRollout", Error,
		"An update strategy would run two copies of a program that must run alone.",
		"Set maxSurge to 0 and use maxUnavailable.")
	HiddenPath = define("HiddenPath", Warning,
		"env replaces PATH or LD_LIBRARY_PATH, which hides the image's own value.",
		"Use appendPath or appendLibraryPath, which keep the image's value.")
)

// Pools, patches and the function's items.
var (
	PoolEmpty = define("PoolEmpty", Error,
		"No node can meet a pool's requirements, or a workload's node selector contradicts its pool.",
		"Remove one of the requirements that contradict each other.")
	PoolContained = define("PoolContained", Error,
		"Every node of one pool also matches another.",
		"Add a requirement to the wider pool that excludes the narrower one.")
	PoolOverlap = define("PoolOverlap", Warning,
		"A node could match two pools. The agent would report PoolConflict for it.",
		"Select the pools by different values of one label, or by chip.")
	ResourceChanged = define("ResourceChanged", Warning,
		"Dynamic vNPU makes a pool offer AI cores in place of whole cards. It is only a note unless the pool inherits the setting.",
		"Jobs on that pool must ask for the new resource. To keep whole cards there, replace the flag by sharing in the pools that need it.")
	SharingUnsupported = define("SharingUnsupported", Error,
		"A pool's chip, or its release of MindCluster, lacks the pool's mode of sharing.",
		"Use one of the modes that the message names.")
	SlicesDoNotFit = define("SlicesDoNotFit", Error,
		"A pool's chip has no such template, or cannot hold the slices that it is to get.",
		"Use the templates and counts that the message names.")
	SharingConflict = define("SharingConflict", Error,
		"A pool's sharing cannot work beside another pool's, or beside another setting.",
		"Change one of the two as the message says.")
	SharingByFlags = define("SharingByFlags", Info,
		"The device plugin's flags share the cards. That works, but the hosts, the labels and the change of a busy node are left to you.",
		"Use the pool's sharing section, which derives them.")
	SharedPoolOpen = define("SharedPoolOpen", Info,
		"A pool offers parts of cards under the name of whole ones, and nothing keeps jobs for whole cards off it.",
		"Give the pool and its nodes a taint, or have those jobs select their own pool.")
	SchedulerCanCrash = define("SchedulerCanCrash", Info,
		"With a dynamic pool, one wrong pod can stop the scheduler of MindCluster 7.2 and 7.3 until that pod is deleted.",
		"Move to 26.0.0 or later, or run `npu-render check` on every job.")
	PatchFailed = define("PatchFailed", Error,
		"A patch is malformed, cannot be applied, or leaves an invalid object.",
		"Correct the patch.")
	PatchUnmatched = define("PatchUnmatched", Error,
		"A patch matches no rendered object.",
		"Correct the target; `npu-render render` shows the kinds and names.")
	BrokenReference = define("BrokenReference", Warning,
		"A patch deletes, renames or relabels something that another rendered object depends on.",
		"Patch both sides alike. If you supply the missing object yourself, silence this warning.")
	ObjectConflict = define("ObjectConflict", Error,
		"Two objects have the same kind, namespace and name.",
		"Remove your copy, and change the generated object through spec.patches.")
)
