package engine

import (
	"path"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// kind is how a change reaches the files that containerd reads.
type kind int

const (
	// plain: those files are edited.
	plain kind = iota
	// rancher: k3s and RKE2 generate the main file from a Go template at each start.
	rancher
	// microK8s: the main file is generated from TOML with placeholders at each start.
	microK8s
	// k0s merges drop-ins into a file of its own, and restarts containerd when one changes.
	k0s
)

// distribution is how containerd is configured and run on a host.
type distribution struct {
	kind kind
	// config is the file that containerd is started with.
	config string
	units  []string
}

const (
	stockConfig   = "/etc/containerd/config.toml"
	rancherConfig = "/agent/etc/containerd/config.toml"
	k0sConfig     = "/etc/k0s/containerd.toml"
	dropInName    = "npu-setup.toml"
)

// detect goes by the daemon's own program and --config, because a distribution
// can use an external engine or another data directory.
func detect(h host.Host, program, config string) distribution {
	// k3s overwrites containerd's command line. Its program is DATA/data/HASH/bin/k3s.
	if config == "" && path.Base(program) == "k3s" {
		config = path.Join(program, "../../../..", rancherConfig)
	}
	k0sUnits := []string{"k0sworker", "k0scontroller"}
	switch {
	case config == "":
		return distribution{plain, stockConfig, []string{"containerd"}}
	case strings.HasSuffix(config, rancherConfig):
		return distribution{rancher, config, []string{"k3s", "k3s-agent", "rke2-server", "rke2-agent"}}
	case strings.Contains(config, "/microk8s/") && strings.HasSuffix(config, "/args/containerd.toml"):
		return distribution{microK8s, config, []string{"snap.microk8s.daemon-containerd"}}
	case config == k0sConfig && strings.Contains(h.Text(config), "k0s_managed=true"):
		return distribution{k0s, config, k0sUnits}
	case config == k0sConfig:
		return distribution{plain, config, k0sUnits}
	}
	return distribution{plain, config, []string{"containerd"}}
}

// beside returns the path of a file in the main file's directory.
func (d distribution) beside(name string) string { return path.Join(path.Dir(d.config), name) }
