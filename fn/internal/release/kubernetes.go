package release

import (
	"strconv"
	"strings"

	kubeversion "k8s.io/apimachinery/pkg/util/version"
)

// Minor versions of Kubernetes.
const (
	// OldestKubernetes is the oldest that serves everything that is rendered, and is
	// what the output is written for when no version is given.
	OldestKubernetes = 25
	// NewestKubernetes is where the table of MindCluster's confirmed releases ends.
	NewestKubernetes = 34
	// FirstKubernetes is where that table starts. A smaller number is a slip.
	FirstKubernetes = 17
)

// NewestKubernetesOf returns the minor version at which a release's own table ends.
func NewestKubernetesOf(v Version) int {
	if From("26.2.0").Has(v) {
		return 36
	}
	return NewestKubernetes
}

// KubernetesMinor reads a version such as 1.34 or v1.31.6+k3s1. An empty one, or
// one that it cannot read, is OldestKubernetes.
func KubernetesMinor(version string) (minor int, ok bool) {
	parsed, err := kubeversion.ParseGeneric(version)
	if err != nil {
		return OldestKubernetes, version == ""
	}
	minor = int(parsed.Minor())
	// The parser ignores any text after the numbers, and so would take 1.33-1.34 for 1.33.
	rest, isOne := strings.CutPrefix(strings.TrimPrefix(version, "v"), "1."+strconv.Itoa(minor))
	minorEnds := rest == "" || rest == "+" || rest[0] == '.'
	if !isOne || !minorEnds || minor < FirstKubernetes {
		return OldestKubernetes, false
	}
	return minor, true
}
