package glossary

import (
	"strings"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/clusterinfo"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// Commands that several entries name.
const (
	showNode     = "kubectl npu status " + Node
	describeNode = "kubectl describe node " + Node
	findAgentPod = "kubectl get pods -A -l " + node.LabelComponent + "=agent --field-selector spec.nodeName=" + Node
	readPlugin   = "read the log of the node's device plugin; " + showNode + " names it"
	sync         = "sync or apply the rendered manifests"
)

// CheckPort is what to do about a link that is down.
const CheckPort = "check the card's optics, cable and switch port"

// Reasons are those of the NPUReady condition. Each but Ready is also the code of an error in status.
var Reasons = Group{"Reasons of NPUReady", "reason", []Entry{
	{"NodeNotReady", "the node's own Ready condition is not true", "repair the node first: " + describeNode},
	{"PoolConflict", "several pools select the node", "change the node's labels, or the pools' selectors, so that one pool matches"},
	{"NoPool", "no pool selects the node, and the default pool is switched off", "label the node for a pool, or add a pool that selects it"},
	{"ChipMismatch", "the node's chip is offered under another resource name than its pool's chip",
		"add a pool for the node's chip, or remove chip from its pool"},
	{"StartupTaintsExist", "one of the pool's startup taints is still on the node",
		"see why the taint's owner has not removed it: " + describeNode},
	{"KnownEphemeralTaintsExist", "Kubernetes has not finished bringing the node up",
		"wait for the node controller or the cloud provider to remove the taint"},
	{"PluginChanging", "the node changes between the device plugin, vNPU and DRA, and the old plugin or a job of it is still there",
		"cordon the node until the pods in the message have ended; if one is the old plugin's, prune its DaemonSet"},
	{"DriverNotReady", "the driver is absent, or its set-up is not done", "read the log of the node's driver pod; " + showNode + " names it"},
	{"RuntimeNotReady", "the Ascend runtime is not set up in the container engine",
		"read the log of the node's runtime pod; " + showNode + " names it"},
	{"Maintenance", "the maintenance label keeps the device plugin off the node",
		"when done, kubectl label node " + Node + " " + node.LabelMaintenance + "-"},
	{"LayoutNotReady", "the device plugin waits until the cards are cut or shared as the pool's sharing says",
		"if the change awaits approval, kubectl npu upgrade " + Node + "; else read the log of the node's sharing pod"},
	{"DevicePluginNotReady", "the node has no ready device plugin pod", readPlugin},
	{"ResourceNotRegistered", "no device plugin has offered the cards to the kubelet", readPlugin},
	{"DevicesMissing", "the node has fewer cards than it should",
		"run npu-smi info on the node, and power-cycle it to bring a lost card back; if the count is right, set the pool's devices"},
	{"DevicesUnhealthy", "a card has a fault that keeps jobs off it", "run npu-smi info -t health on the node, and look up the fault code"},
	{"NetworkNotReady", "a card has no link or no address, and the pool or the scheduler demands one",
		"for a link, " + CheckPort + "; for an address, set it with hccn_tool -i CARD -ip -s and restart the node's device plugin"},
	{"LayoutFailed", "some chips could not be cut or shared as the pool's sharing says; the others are in use, and the gate is open",
		"fix the cause in the message, then kubectl npu upgrade " + Node},
	{"Ready", "the node offers all of its cards, and by its own data the scheduler will use them", ""},
}}

// Problems are the codes and reasons that only status gives.
var Problems = Group{"Other problems", "problem", []Entry{
	{"OutOfSync", "the cluster does not run what the policy says",
		sync + ", with pruning; if an edited field stays, another field manager owns it: remove it with kubectl edit"},
	{"NoNPUNodes", "no node has shown an NPU", "check that the agent runs on the nodes, and that lspci -d 19e5: lists their cards"},
	{"PoolEmpty", "a named pool without allowEmpty has no node; an error for any pool that --pool names",
		"compare the pool's selector and chip with kubectl get nodes --show-labels"},
	{"Rebooted", "the node has rebooted since its agent last counted the cards",
		"wait for the node's pods to start; if it lasts, " + showNode},
	{"AgentStale", "the agent has not reported for 11 minutes, so the node's cards do not count as healthy",
		"check the node and its agent: " + findAgentPod},
	{"NoReport", "the node shows NPUs, and its agent has never reported", "check the node's agent: " + findAgentPod},
	{"AgentBehind", "the agent has not yet read a synced driver version or layout", "wait two minutes; if it lasts, " + findAgentPod},
	{"Offered", "no agent runs, and the kubelet offers all of the node's cards", ""},
	{"NotOffered", "the kubelet has no NPU allocatable or, where no agent runs, fewer than it has", readPlugin},
	{"TwoDevicePlugins", "two device plugins offer the same cards, so two jobs can get one card",
		"remove the DaemonSet that was not rendered, or keep it off these nodes; kubectl npu adopt replaces a MindCluster one node by node"},
	{"LabelConflict", "a label that jobs or the scheduler go by contradicts the pool or the hardware; an error where jobs cannot run",
		"correct the label, or the pool if the label is right"},
	{"ServerFault", "NodeD has found a fault in the server, outside its cards; a warning if the node stays in service",
		"read the alarm in the server's BMC, then drain and repair the node"},
	{"SwitchFault", "a switch chip of an A3 server has a fault; a warning if the node stays in service",
		"look up the code under SwitchInfoCfg in kubectl -n " + ascend.DeviceInfo.Namespace + " describe configmap " +
			ascend.DeviceInfo.Prefix + Node + "; if it does not clear, drain the node and call hardware support"},
	{"NotInClusterD", "the node is missing from what ClusterD tells the scheduler, so it gets no job",
		"wait a minute; if it lasts, read the logs of ClusterD and of the node's device plugin"},
	{"CardsIsolated", "ClusterD holds a card back after repeated faults, by default for 48 hours, although the kubelet offers it",
		"repair the card, then remove its name from Total under the key " + Node + ": kubectl -n " + ascend.ClusterSystemNamespace +
			" edit configmap " + clusterinfo.Isolation},
	{"CardsWithheld", "ClusterD tells the scheduler to avoid a card in which the node itself finds no fault",
		"wait a minute; if it lasts, see who reported it: kubectl -n " + ascend.ClusterSystemNamespace +
			" describe configmap statistic-fault-info"},
	{"CardsUnaccounted", "the scheduler finds more free cards on a node than Kubernetes does, and so gives out fewer of them, or none",
		"wait a few seconds; if it lasts, end the pod there that holds a faulty card, or that did not go through Volcano"},
	{"CoresRefused", "the node offers cores for dynamic slices, and the scheduler is set to refuse every job that asks for them",
		"if the node's layout is pending, kubectl npu upgrade " + Node + "; else give its pool the section sharing: {mode: dynamic}"},
	{"DuplicateAddress", "two cards have the same network address; an error if the pool requires the network",
		"give each card its own address with hccn_tool -i CARD -ip -s, and restart the node's device plugin"},
	{"NoEvidence", "a ConfigMap or an annotation is malformed or oversized, so nothing in it is counted",
		"restart the program that writes it; if it comes back, see who else may write there"},
	{"NotPermitted", "you may not list some of what status reads, so the report is incomplete",
		"ask for the role in docs/reference/kubectl-npu.md"},
	{"AgentOutdated", "the node's agent is older than a field of its pool, and ignores that field; an error if the field is sharing",
		"set agent.imageSpec to the version of npu-render, and sync"},
	{"ChipDiffers", "the node's chip is not its pool's, although both are offered under one resource name",
		"add a pool for the node's chip, or remove chip from its pool"},
	{"AcceleratorTypeMissing", "a 910, 910B or A3 node lacks accelerator-type, on a release that reads it", "set acceleratorType on its pool"},
	{"K0sUpgrade", "k0s 1.36 does not start with the containerd drop-in that the runtime's installer writes for k0s 1.35 and older",
		"to upgrade the node to 1.36: stop k0s, delete that file, upgrade, then start k0s; see docs/reference/host-runtime.md"},
	{"CardWarning", "a card gets jobs but has a notice, such as a link that is down", "look up the code before the card fails"},
	{"PoolDrift", "the pool has changed since the node was initialised", "replace the node"},
	{"UpgradePending", "the installed driver is not the policy's", "kubectl npu upgrade"},
	{"LayoutPending", "the node keeps its cards cut or shared as they were, and the policy names another layout", "kubectl npu upgrade"},
	{"PluginOutdated", "the device plugin of a pool with sharing has changed in Git, and its pods keep running as they were",
		"kubectl npu upgrade"},
	{"UpgradeUnfinished", "an upgrade is under way, or was left half-way",
		"if none is running, carry on with kubectl npu upgrade --apply, or add --abort"},
	{"AdoptionUnfinished", "an adoption is under way, or was left half-way", "kubectl npu adopt POLICY --apply"},
	{"Leftovers", "a removed pool or node has left something", "kubectl npu uninstall --leftovers"},
	{"WebhookUntrusted", "a configuration of Volcano's webhook has lost its certificate, so jobs are neither filled in nor checked",
		"kubectl -n volcano-system delete pod -l " + node.LabelComponent + "=volcano.admission"},
	{"StrayWebhook", "a configuration of an earlier Volcano calls our webhook, does not trust it, and can refuse every pod or job",
		"delete that configuration"},
	{"Cordoned", "the card is held back because its node is cordoned, which is no problem in itself", "kubectl uncordon " + Node},
	{"Gated", "the node has the gate taint, so its cards are held back; an error if nothing else is wrong with it",
		"mend any other problem of the node, and the agent soon removes the taint; if it lasts, check the agent: " + findAgentPod},
}}

// Causes say why a component is not running. Each but NoNodes and NodeBlocked is also the code of an error.
var Causes = Group{"Causes of a component's state", "cause", []Entry{
	{"Rollout", "pods are starting or being replaced", "kubectl npu wait"},
	{"SetupFailed", "the component's set-up step has failed on a node, or was refused there", showNode + " gives the step's message"},
	{"SetupBlocked", "the component's set-up step is waiting for something on a node", showNode + " gives the step's message"},
	{"NodeBlocked", "pods wait on nodes that are down, or whose driver or runtime is held up", "mend those nodes' own problems"},
	{"ImagePull", "an image cannot be pulled", "check that the registry has the image and that images.pullSecrets opens it"},
	{"CrashLoop", "a container keeps ending", "read the log of its last run"},
	{"ContainerError", "the kubelet cannot create a container", "read the pod's events"},
	{"Unschedulable", "no node has room for a pod", "free a node, or change the section's resources or tolerations"},
	{"PodRefused", "the API server does not admit the workload's pods", "read the workload's events"},
	{"JobFailed", "a Job has given up", "read the Job's events"},
	{"ScaledDown", "a Deployment has been scaled to zero", sync},
	{"WorkloadMissing", "a pool lacks one of its DaemonSets", sync},
	{"NoNodes", "no node matches the workload, which is no fault of its component", ""},
}}

// SetupProblems are the warnings about a set-up step that is not done on a node that is not waiting for it.
func SetupProblems() Group {
	group := Group{Title: "Set-up warnings", Kind: "problem"}
	for _, step := range []string{"Driver", "Runtime", "Sharing"} {
		for _, state := range StepStates.Entries {
			if done := state.Name == string(node.StepReady) || state.Name == string(node.StepUpgradePending); !done {
				meaning := "in the " + strings.ToLower(step) + "'s set-up, " + state.Meaning
				group.Entries = append(group.Entries, Entry{step + state.Name, meaning, NextInStep(step, node.StepState(state.Name))})
			}
		}
	}
	return group
}

// NextInStep says what to do about a set-up step in a state. The step is named as in the codes of SetupProblems.
func NextInStep(step string, state node.StepState) string {
	if step == "Sharing" && state == node.StepFailed {
		return Reasons.Find(string(node.ReasonLayoutFailed)).Next
	}
	return StepStates.Find(string(state)).Next
}

// Levels are those that the device plugin gives to a card's faults.
var Levels = Group{"Fault levels", "fault level", []Entry{
	{"NotHandleFault", "the fault does not affect work", "nothing is needed unless it repeats"},
	{"SubHealthFault", "the card works less well, and each job chooses whether to accept it", "plan an inspection of the card"},
	{"RestartRequest", "a request on the card failed, and it gets no job until the fault clears", "retry the work, and watch for repeats"},
	{"RestartBusiness", "the process on the card must start again, and it gets no job until the fault clears",
		"restart the job that holds the card; if the fault stays, reset the card with npu-smi set -t reset"},
	{"FreeRestartNPU", "the card needs a reset once it is idle", "let its job end, then reset the card with npu-smi set -t reset"},
	{"RestartNPU", "the card needs a reset now",
		"stop the node's jobs, then reset the card with npu-smi set -t reset, or reboot the node"},
	{"PreSeparateNPU", "the card can finish its work, but should get no more",
		"drain the node and inspect the card; for a link, " + CheckPort},
	{"SeparateNPU", "the card cannot recover", "drain the node, and call hardware support"},
	{"ManuallySeparateNPU", "the device plugin holds the card back after repeated faults, even once they have cleared",
		"repair the card, then remove its name from the key " + deviceinfo.ManualKey + ", leaving the key: kubectl -n " +
			ascend.DeviceInfo.Namespace + " edit configmap " + ascend.DeviceInfo.Prefix + Node},
}}
