package servertest

import "strings"

func split(words string) []string { return strings.Fields(words) }

// hostile is text that is wrong for most fields, or right only just.
var hostile = append(split(`A a_b a.b -a a- 1 1a -1 0% 101% 1.5 on null * / a/b a/b/c A.io/b /a /a/../b ../a ..a a/ . .. a:b a=b a,b $(A) `+
	`é 昇腾 None Always Exists metadata.labels['a 10.0.0.1/8 010.0.0.1 ::1 127.0.0.1 requests.a.io/b hugepages-0 kubernetes.io/a`),
	"", " ", " a", "a b", "a\nb", "a\tb", strings.Repeat("a", 16), strings.Repeat("a", 63),
	strings.Repeat("a", 64), strings.Repeat("a.", 126)+"a", strings.Repeat("a", 254))

var (
	plainWords     = split("a b c log")
	plainNumbers   = []int64{1, 1, 2, 10, 80, 100}
	hostileNumbers = []int64{-1, 0, 0, 101, 511, 512, 599, 600, 65535, 65536, 1<<31 - 1}
	quantities     = split("1 1 2 100m 4Mi 1Gi 1Gi 64Gi")
	oddQuantities  = split("0 -1 1500m 1n 3Mi 1e3 9Ei")
	labelKeys      = split("a b example.com/a kubernetes.io/hostname app")
	hostPaths      = split("/a /b /var/a /opt/a/b")
)

// words holds good values: by "Type.field", by the name of a string type, or by
// a field's name. The first of those that is here counts.
var words = map[string][]string{
	"AppArmorProfileType":           split("RuntimeDefault Unconfined Localhost"),
	"Capability":                    split("SYS_ADMIN CAP_SYS_ADMIN ALL"),
	"ContainerRestartPolicy":        split("Always Always Never"),
	"DaemonSetUpdateStrategyType":   split("RollingUpdate RollingUpdate OnDelete Recreate"),
	"DeploymentStrategyType":        split("RollingUpdate Recreate"),
	"DNSPolicy":                     split("ClusterFirst ClusterFirstWithHostNet Default None"),
	"FinalizerName":                 split("kubernetes example.com/a"),
	"HostPathType":                  split("Directory DirectoryOrCreate File Socket CharDevice"),
	"IPFamily":                      split("IPv4"),
	"IPFamilyPolicy":                split("SingleStack PreferDualStack"),
	"LabelSelectorOperator":         split("In In NotIn Exists DoesNotExist"),
	"MountPropagationMode":          split("None HostToContainer Bidirectional"),
	"NodeInclusionPolicy":           split("Honor Ignore"),
	"NodeSelectorOperator":          split("In In In NotIn Exists DoesNotExist Gt Lt"),
	"OSName":                        split("linux windows"),
	"PersistentVolumeAccessMode":    split("ReadWriteOnce ReadOnlyMany ReadWriteOncePod"),
	"PersistentVolumeMode":          split("Block Filesystem"),
	"PodFSGroupChangePolicy":        split("Always OnRootMismatch"),
	"PodSELinuxChangePolicy":        split("Recursive MountOption"),
	"PolicyType":                    split("Ingress Egress"),
	"PreemptionPolicy":              split("Never PreemptLowerPriority"),
	"ProcMountType":                 split("Default Unmasked"),
	"Protocol":                      split("TCP UDP SCTP"),
	"PullPolicy":                    split("Always IfNotPresent Never"),
	"RecursiveReadOnlyMode":         split("Disabled IfPossible Enabled"),
	"ResourceName":                  split("cpu cpu memory memory ephemeral-storage hugepages-2Mi huawei.com/Ascend910 storage"),
	"ResourceResizeRestartPolicy":   split("NotRequired RestartContainer"),
	"RestartPolicy":                 split("Always OnFailure"),
	"SeccompProfileType":            split("RuntimeDefault Unconfined Localhost"),
	"ServiceAffinity":               split("None ClientIP"),
	"ServiceExternalTrafficPolicy":  split("Cluster Local"),
	"ServiceInternalTrafficPolicy":  split("Cluster Local"),
	"ServiceType":                   split("ClusterIP NodePort LoadBalancer ExternalName"),
	"StorageMedium":                 split("Memory HugePages"),
	"SupplementalGroupsPolicy":      split("Merge Strict"),
	"TaintEffect":                   split("NoSchedule PreferNoSchedule NoExecute"),
	"TerminationMessagePolicy":      split("File FallbackToLogsOnError"),
	"TolerationOperator":            split("Equal Equal Exists Gt"),
	"UnsatisfiableConstraintAction": split("DoNotSchedule ScheduleAnyway"),
	"URIScheme":                     split("HTTP HTTPS"),

	"HostPathVolumeSource.path":      hostPaths,
	"NFSVolumeSource.path":           hostPaths,
	"NodeSelectorRequirement.key":    append(split("metadata.name"), labelKeys...),
	"NodeSelectorRequirement.values": split("1 8 a"),
	"ObjectFieldSelector.apiVersion": split("v1"),
	"ResourceFieldSelector.resource": split("limits.cpu requests.memory limits.hugepages-2Mi limits.ephemeral-storage"),
	"Spec.release":                   split("v6.0.0 v7.1.RC1 v7.3.0 v26.0.0 v26.1.0"),
	"Sysctl.name":                    split("net.core.somaxconn kernel.shmmax kernel/sem vm.a"),

	"annotations": split("a Example.com/a controller.kubernetes.io/pod-deletion-cost kubernetes.io/config.mirror " +
		"seccomp.security.alpha.kubernetes.io/pod container.apparmor.security.beta.kubernetes.io/noded " +
		"scheduler.alpha.kubernetes.io/tolerations " +
		"deprecated.daemonset.template.generation service.kubernetes.io/topology-mode service.beta.kubernetes.io/load-balancer-source-ranges"),
	"apiGroup":          split("rbac.authorization.k8s.io"),
	"appendLibraryPath": hostPaths,
	"appendPath":        hostPaths,
	"cidr":              split("10.0.0.0/8 fd00::/8"),
	"clusterIP":         split("None"),
	"devicePath":        hostPaths,
	"devicePluginDir":   hostPaths,
	"driverPath":        split("/opt/Ascend/driver"),
	"except":            split("10.1.0.0/16 10.0.0.0/8"),
	"externalIPs":       split("192.0.2.1"),
	"fieldPath": split("metadata.name metadata.uid spec.nodeName status.podIP " +
		"metadata.labels metadata.labels['a'] metadata.annotations['A.io/b']"),
	"finalizers":               split("example.com/a orphan foregroundDeletion"),
	"ip":                       split("10.0.0.1 fd00::1"),
	"key":                      labelKeys,
	"kind":                     split("ServiceAccount User Group Role ClusterRole PersistentVolumeClaim"),
	"kubeletRoot":              hostPaths,
	"kubernetesVersion":        split("1.25 1.30 1.34"),
	"labels":                   append(split("pod-security.kubernetes.io/warn"), labelKeys...),
	"loadBalancerSourceRanges": split("10.0.0.0/8"),
	"logFile":                  split("/var/log/a/a.log /a.log"),
	"mirror":                   split("example.com:5000/a"),
	"mountPath":                hostPaths,
	"nameservers":              split("10.0.0.1 fd00::1"),
	"runtimeConfig":            hostPaths,
	"runtimeEndpoint":          split("unix:///run/k3s/containerd/containerd.sock unix:///run/cri-dockerd.sock unix:///var/run/isulad.sock"),
	"trafficDistribution":      split("PreferClose PreferSameNode"),
}
