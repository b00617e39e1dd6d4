package release

import "testing"

func TestAKubernetesVersionIsReadAsClustersReportIt(t *testing.T) {
	for text, want := range map[string]int{
		"": OldestKubernetes, "1.34": 34, "v1.17": 17, "1.30+": 30, "1.31.x": 31, "v1.31.6+k3s1": 31, "v1.29.4-eks-036c24b": 29,
	} {
		if minor, ok := KubernetesMinor(text); !ok || minor != want {
			t.Errorf("%q is read as %d (%t), want %d", text, minor, ok, want)
		}
	}
	for _, text := range []string{"1.3", "1", "34", "2.30", "latest", " 1.34", "1.34x", "1.33-1.34", "1.99999999999999999999"} {
		if minor, ok := KubernetesMinor(text); ok || minor != OldestKubernetes {
			t.Errorf("%q is read as %d (%t)", text, minor, ok)
		}
	}
}
