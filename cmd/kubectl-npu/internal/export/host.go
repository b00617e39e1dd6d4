package export

import (
	"cmp"
	"path"
	"slices"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// hostEdits says where things are on the nodes: cluster-wide as on the first pool's, and in each pool what differs.
func (e *exporter) hostEdits() []edit {
	pools := e.poolsInUse()
	if e.ours && !slices.Contains(pools, node.DefaultPool) {
		pools = append(pools, node.DefaultPool)
	}
	if len(pools) == 0 {
		return nil
	}
	hosts, unshown := map[string]policy.Host{}, e.unshownPaths(pools)
	for _, pool := range pools {
		hosts[pool] = e.hostOf(pool, unshown)
	}
	shared, hasDefault := hosts[node.DefaultPool]
	if !hasDefault {
		shared = hosts[pools[0]]
	}
	// A pool can replace these two, but not unset them.
	for _, host := range hosts {
		if host.RuntimeEndpoint == "" {
			shared.RuntimeEndpoint = ""
		}
		if host.RuntimeConfig == "" {
			shared.RuntimeConfig = ""
		}
	}
	var edits []edit
	if written := hostUnless(shared, defaults().Host); written != (policy.Host{}) {
		edits = append(edits, edit{"the paths on the hosts", func(d *draft) { d.Host = written }})
	}
	for _, pool := range pools {
		if written := hostUnless(hosts[pool], shared); written != (policy.Host{}) {
			edits = append(edits, edit{"the paths on the hosts of pool " + pool, func(d *draft) { d.pool(pool).Host = written }})
		}
	}
	return edits
}

func hostUnless(host, inherited policy.Host) policy.Host {
	return policy.Host{
		KubeletRoot:     unless(host.KubeletRoot, inherited.KubeletRoot),
		DevicePluginDir: unless(host.DevicePluginDir, inherited.DevicePluginDir),
		DriverPath:      unless(host.DriverPath, inherited.DriverPath),
		RuntimeEndpoint: unless(host.RuntimeEndpoint, inherited.RuntimeEndpoint),
		RuntimeConfig:   unless(host.RuntimeConfig, inherited.RuntimeConfig),
	}
}

// unshownPaths returns the host of a pool that has no pod to show it: the stock one, with the two paths that the agent's
// configuration lacks taken from a pool that has.
func (e *exporter) unshownPaths(pools []string) policy.Host {
	host := defaults().Host
	for _, pool := range slices.Backward(pools) {
		shown := e.hostOf(pool, host)
		host.DevicePluginDir, host.RuntimeConfig = shown.DevicePluginDir, shown.RuntimeConfig
	}
	return host
}

// hostOf reads the agent's configuration, and else what a pool's pods mount. In a container, each thing is at its default path.
func (e *exporter) hostOf(pool string, host policy.Host) policy.Host {
	stock := defaults().Host
	if exporter := e.in(pool, node.Exporter); exporter != nil {
		host.DriverPath = cmp.Or(exporter.HostPath(stock.DriverPath), host.DriverPath)
		// The vendor's manifests say docker whatever the nodes run.
		if e.ours || exporter.Flag("containerMode") == "containerd" {
			socket := exporter.HostPath(crisocket.Path(cmp.Or(exporter.Flag("endpoint"), crisocket.Containerd)))
			if socket != "" && socket != crisocket.Containerd {
				host.RuntimeEndpoint = crisocket.URL(socket)
			}
		}
	}
	if plugin := e.in(pool, node.DevicePlugin); plugin != nil {
		const podResources = "pod-resources"
		host.DriverPath = cmp.Or(plugin.HostPath(stock.DriverPath), host.DriverPath)
		host.DevicePluginDir = cmp.Or(plugin.HostPath(stock.DevicePluginDir), host.DevicePluginDir)
		if onHost := plugin.HostPath(path.Join(stock.KubeletRoot, podResources)); path.Base(onHost) == podResources {
			host.KubeletRoot = path.Dir(onHost)
		}
	}
	if plugin := e.in(pool, catalog.VNPUDevicePlugin); plugin != nil {
		host.DevicePluginDir = cmp.Or(plugin.HostPath(stock.DevicePluginDir), host.DevicePluginDir)
	}
	if runtime := e.in(pool, node.OCIRuntime); runtime != nil && e.ours {
		host.RuntimeEndpoint, host.RuntimeConfig = runtime.Flag("endpoint"), runtime.Flag("config-file")
	}
	if configured := e.Pool(pool); configured != nil && e.ours {
		host.KubeletRoot, host.DriverPath, host.RuntimeEndpoint = configured.KubeletRoot, configured.DriverPath, configured.RuntimeEndpoint
	}
	return host
}
