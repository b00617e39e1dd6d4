package ascend

import "testing"

func TestNPUResourcesAreKnownUnderEveryPluginsNames(t *testing.T) {
	for name, want := range map[string]bool{
		"huawei.com/Ascend910": true, "huawei.com/Ascend310P-4c.3cpu": true, "huawei.com/npu": true, "huawei.com/npu-core": true,
		"huawei.com/ascend-1980": true, "huawei.com/ascend-310": true, "huawei.com/vnpu-number": true,
		"huawei.com/npu-4c": true, "huawei.com/npu-nic": false,
		"huawei.com/roce": false, "example.com/Ascend910": false, "nvidia.com/gpu": false, "cpu": false,
	} {
		if got := IsNPUResource(name); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyOneClusterDWithholdsACardWithoutALinkFromEveryJob(t *testing.T) {
	for clusterD, want := range map[string]LinkRule{
		"": LinkStopsMultiPodJobs, "v7.2.RC1.SPC2": LinkStopsMultiPodJobs, "v7.3.0": LinkStopsAllJobs, "v7.3.0.SPC1": LinkStopsAllJobs,
		"v7.3.1": LinkStopsMultiPodJobs, "v26.1.0": LinkStopsMultiPodJobs,
	} {
		if got := LinkRuleOf(true, clusterD); got != want {
			t.Errorf("ClusterD %q: got %q, want %q", clusterD, got, want)
		}
		if got := LinkRuleOf(false, clusterD); got != LinkIgnored {
			t.Errorf("ClusterD %q without Volcano: got %q", clusterD, got)
		}
	}
}
