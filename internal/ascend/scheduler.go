package ascend

import "strings"

// Names in the scheduler's configuration.
const (
	// SchedulerConfigKey is the file's name in the scheduler's ConfigMap.
	SchedulerConfigKey = "volcano-scheduler.conf"
	// SchedulerPluginPrefix starts the name of the NPU plugin.
	SchedulerPluginPrefix = "volcano-npu"
	// SchedulerParams names the entry of configurations that the NPU plugin reads.
	SchedulerParams = "init-params"
)

// LinkRule says which jobs the scheduler keeps off a card whose network link is down.
// The kubelet offers such a card all the same.
type LinkRule string

// The rules.
const (
	// LinkIgnored holds where the kubelet picks the cards.
	LinkIgnored LinkRule = ""
	// LinkStopsMultiPodJobs is Volcano's own rule: a job of one pod still gets the card.
	LinkStopsMultiPodJobs LinkRule = "multiPodJobs"
	// LinkStopsAllJobs holds where ClusterD tells Volcano that the card is unhealthy.
	LinkStopsAllJobs LinkRule = "allJobs"
)

// LinkRuleOf returns the rule of a pool. clusterD is ClusterD's release, such as
// "v7.3.0", or "" if there is none.
//
// ClusterD began to withhold every card of the level PreSeparateNPU in 7.3.0, and exempts
// link faults from 7.3.1 on.
func LinkRuleOf(volcanoPicksCards bool, clusterD string) LinkRule {
	withoutServicePack, _, _ := strings.Cut(clusterD, ".SPC")
	switch {
	case !volcanoPicksCards:
		return LinkIgnored
	case withoutServicePack == "v7.3.0":
		return LinkStopsAllJobs
	}
	return LinkStopsMultiPodJobs
}
