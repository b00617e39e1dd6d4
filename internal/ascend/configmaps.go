package ascend

// The namespaces that are compiled into MindCluster's programs.
const (
	// Namespace holds most of the programs, and the ConfigMaps of NodeD and ClusterD.
	Namespace = "mindx-dl"
	// DevicePluginNamespace holds the device plugin and its ConfigMaps.
	DevicePluginNamespace = "kube-system"
	// ClusterSystemNamespace holds only ConfigMaps, which NodeD and ClusterD read and write.
	ClusterSystemNamespace = "cluster-system"
	// VolcanoNamespace holds Volcano.
	VolcanoNamespace = "volcano-system"
)

// VolcanoWebhookService is the Service of Volcano's webhook, in VolcanoNamespace. The names of its configurations start with it.
const VolcanoWebhookService = "volcano-admission-service"

// NodeConfigMap is a ConfigMap that a program keeps for each node. The node's name follows Prefix.
type NodeConfigMap struct {
	Namespace, Prefix string
}

// The device plugin's report on a node's cards, NodeD's on its server, and the RDMA plugin's on its network cards.
var (
	DeviceInfo = NodeConfigMap{DevicePluginNamespace, "mindx-dl-deviceinfo-"}
	NodeInfo   = NodeConfigMap{Namespace, "mindx-dl-nodeinfo-"}
	RDMAInfo   = NodeConfigMap{DevicePluginNamespace, "dpuinfo-"}
)
