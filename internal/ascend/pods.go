package ascend

// AllocatedAnnotation lists the devices that the device plugin has given a pod.
const AllocatedAnnotation = ResourcePrefix + "AscendReal"

// PodGroupAnnotation names a pod's PodGroup. Volcano's controller gives one to each of its pods that has none.
const PodGroupAnnotation = "scheduling.k8s.io/group-name"

// The pods of a distributed job find each other in a rank table. It is written
// to the volume of this name, or to a ConfigMap that is named after the job.
const (
	RankTableVolume          = "ranktable"
	RankTableConfigMapPrefix = "rings-config-"
)
