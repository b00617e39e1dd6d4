package release

import (
	"strconv"
	"strings"
)

// Minor versions of Kubernetes.
const (
	// OldestKubernetes is the oldest that serves everything that is rendered, and is
	// what the output is written for when no version is given.
	OldestKubernetes = 25
	// NewestKubernetes is where MindCluster's own table ends.
	NewestKubernetes = 34
	// FirstKubernetes is where that table starts. A smaller number is a slip.
	FirstKubernetes = 17
)

// KubernetesMinor reads a version such as 1.34 or v1.31.6+k3s1. An empty one, or
// one that it cannot read, is OldestKubernetes.
func KubernetesMinor(version string) (minor int, ok bool) {
	rest, isOne := strings.CutPrefix(strings.TrimPrefix(version, "v"), "1.")
	rest, _, _ = strings.Cut(rest, ".")
	minor, err := strconv.Atoi(strings.TrimSuffix(rest, "+"))
	if !isOne || err != nil || minor < FirstKubernetes {
		return OldestKubernetes, version == ""
	}
	return minor, true
}
