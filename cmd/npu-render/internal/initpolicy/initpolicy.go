// Package initpolicy writes a first policy.
package initpolicy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// Options are what a first policy depends on. All but Chip and Distribution may be empty.
type Options struct {
	Chip              node.Chip
	Distribution      string
	Release           string
	DriverVersion     string
	KubernetesVersion string
	AgentImage        string
	Mirror            string
}

// Defaults describes the commonest cluster.
func Defaults() Options { return Options{Chip: node.Chip910B, Distribution: "kubeadm"} }

type distribution struct {
	name string
	// The paths are empty where they are the policy's defaults.
	endpoint, kubeletRoot string
	// immutable hosts cannot be changed from a pod.
	immutable bool
}

var distributions = []distribution{
	{name: "kubeadm"},
	{name: "k3s", endpoint: crisocket.URL(crisocket.K3s)},
	{name: "rke2", endpoint: crisocket.URL(crisocket.K3s)},
	{name: "k0s", endpoint: crisocket.URL(crisocket.K0s), kubeletRoot: "/var/lib/k0s/kubelet"},
	{name: "talos", immutable: true},
}

// Distributions lists the values of Options.Distribution.
func Distributions() []string {
	names := make([]string, len(distributions))
	for i, d := range distributions {
		names[i] = d.name
	}
	return names
}

// Policy is the text of a short, commented policy. The caller validates it.
func Policy(o Options) (string, error) {
	i := slices.Index(Distributions(), o.Distribution)
	if i < 0 {
		return "", fmt.Errorf("distribution %q is not one of %s", o.Distribution, strings.Join(Distributions(), ", "))
	}
	host := distributions[i]
	if host.immutable && o.DriverVersion != "" {
		return "", fmt.Errorf("a pod cannot install a driver on %s, so a driver version has no use", host.name)
	}
	o.Release = cmp.Or(o.Release, fn.NewestRelease().Name)
	release, _ := fn.FindRelease(o.Release) // The caller's check names an unknown one.
	if !host.immutable {
		o.DriverVersion = cmp.Or(o.DriverVersion, usualDriver(o.Chip, release))
	}
	return text(o, release, host), nil
}

// usualDriver is a version that the vendor pairs with the release, or "" where
// there is no such table or the installer knows no package for the chip.
func usualDriver(chip node.Chip, release fn.Release) string {
	if ascend.PackagePrefix(chip) != "" && slices.Contains(release.Drivers, "25.5") {
		return "25.5.0"
	}
	return ""
}
