// Package starter writes a first policy.
package starter

import (
	"cmp"
	_ "embed" // for the template
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/npu-render/npu-render/cmd/internal/driverpackage"
	"github.com/npu-render/npu-render/fn/node"
)

// Options are what a first policy depends on. All but Chip and Distribution may be empty.
type Options struct {
	Chip              node.Chip
	Distribution      string
	Release           string
	DriverVersion     string
	KubernetesVersion string
	AgentImage        string
}

// Defaults describes the commonest cluster.
func Defaults() Options { return Options{Chip: node.Chip910B, Distribution: "kubeadm"} }

type distribution struct {
	Name string
	// The paths are empty where they are the policy's defaults.
	Endpoint, KubeletRoot string
	// Sealed hosts cannot be changed from a pod.
	Sealed bool
}

var distributions = []distribution{
	{Name: "kubeadm"},
	{Name: "k3s", Endpoint: "unix:///run/k3s/containerd/containerd.sock"},
	{Name: "rke2", Endpoint: "unix:///run/k3s/containerd/containerd.sock"},
	{Name: "k0s", Endpoint: "unix:///run/k0s/containerd.sock", KubeletRoot: "/var/lib/k0s/kubelet"},
	{Name: "talos", Sealed: true},
}

// Distributions lists the values of Options.Distribution.
func Distributions() []string {
	names := make([]string, len(distributions))
	for i, d := range distributions {
		names[i] = d.Name
	}
	return names
}

//go:embed policy.yaml.tmpl
var text string

// Policy is the text of a short, commented policy. The caller validates it.
func Policy(o Options) (string, error) {
	i := slices.Index(Distributions(), o.Distribution)
	if i < 0 {
		return "", fmt.Errorf("distribution %q is not one of %s", o.Distribution, strings.Join(Distributions(), ", "))
	}
	host := distributions[i]
	if host.Sealed && o.DriverVersion != "" {
		return "", fmt.Errorf("a pod cannot install a driver on %s, so a driver version has no use", host.Name)
	}
	if o.Chip == node.ChipA5 {
		o.Release = cmp.Or(o.Release, "v26.1.0")
	}
	o.Release = cmp.Or(o.Release, "v7.3.0")
	if !host.Sealed {
		o.DriverVersion = cmp.Or(o.DriverVersion, usualDriver(o))
	}

	// YAML's double quotes have all of Go's escapes.
	policy, err := template.New("policy").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(text)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = policy.Execute(&b, struct {
		Options
		Host distribution
	}{o, host})
	return b.String(), err
}

// usualDriver is a version that the vendor pairs with the release, or "" where
// there is no such table or the installer knows no package for the chip.
func usualDriver(o Options) string {
	line := strings.TrimSuffix(strings.TrimPrefix(o.Release, "v"), path.Ext(o.Release))
	packaged := driverpackage.Prefix(o.Chip) != ""
	if packaged && slices.Contains([]string{"7.3", "26.0", "26.1"}, line) {
		return "25.5.0"
	}
	return ""
}
