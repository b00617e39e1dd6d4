package initpolicy

import (
	"fmt"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/internal/ourimage"
)

// The policy is put together with fmt, because executing a text/template keeps
// the linker from dropping unused methods, which slows every command's start.
// YAML's double quotes have all the escapes of %q.
const outline = `# The Ascend stack of one cluster. Check it with "npu-render validate", and look
# up any field with "npu-render explain". A component that is left out is on,
# unless it is one that must be asked for, such as inferOperator.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  # The MindCluster release, which picks the images and their flags.
  # The vendor's end of maintenance for it is %s.
  release: %q
%s  # Checked against what Volcano supports. From 1.30 it also adds an admission
  # policy that confines the agent.
  %s
%s
%s
%s
  # Every NPU node is in the pool named default, whatever its chip. Add a pool for
  # nodes that need other settings, or to say how many NPUs they must have.
  # pools:
  # - name: main
  #   chip: %q
  #   devices: 8

  # Retired in MindCluster 7.3.0.
  rscontroller: {managed: false}
  # Optional libraries for fault recovery and faster checkpoints.
  mindiotft: {managed: false}
  mindioacp: {managed: false}

%s`

func text(o Options, release fn.Release, host distribution) string {
	kubernetes := `# kubernetesVersion: "1.32"`
	if o.KubernetesVersion != "" {
		kubernetes = fmt.Sprintf("kubernetesVersion: %q", o.KubernetesVersion)
	}
	return fmt.Sprintf(outline, release.MaintainedUntil, o.Release, volcanoSection(release), kubernetes,
		hostSection(host), agentSection(o), driverSection(o.DriverVersion, host), o.Chip, imagesSection(o.Mirror))
}

func volcanoSection(release fn.Release) string {
	if len(release.Volcanoes) == 0 {
		return ""
	}
	newest := release.Volcanoes[len(release.Volcanoes)-1]
	return fmt.Sprintf("  # The newest Volcano that this release ships.\n  volcano:\n    version: %q\n", newest)
}

func hostSection(host distribution) string {
	if host.endpoint == "" {
		return ""
	}
	section := fmt.Sprintf("\n  # Where %s keeps things on a node.\n  host:\n    runtimeEndpoint: %s\n", host.name, host.endpoint)
	if host.kubeletRoot != "" {
		section += "    kubeletRoot: " + host.kubeletRoot + "\n"
	}
	return section
}

func imagesSection(mirror string) string {
	if mirror == "" {
		return "  # Without access to public registries:\n  # images:\n  #   mirror: registry.example.com/npu\n"
	}
	return fmt.Sprintf("  # Every image comes from here. \"npu-render images --help\" says how to fill it.\n"+
		"  images:\n    mirror: %q\n", mirror)
}

func agentSection(o Options) string {
	switch {
	case o.AgentImage != "":
		return fmt.Sprintf("  agent:\n    imageSpec:\n      repository: %q\n", o.AgentImage)
	case ourimage.Agent != "":
		return "  # The agent's image is the one that was released with npu-render, by its digest.\n"
	case o.Mirror != "":
		return "  # The agent's image is npu-agent in the mirror, where \"make push\" puts it.\n"
	}
	return `  # Name the agent's image here, or use the npu-render that "make release" builds.
  # agent:
  #   imageSpec:
  #     repository: registry.example.com/npu-agent:v1
`
}

func driverSection(version string, host distribution) string {
	switch {
	case host.immutable:
		return `  # A pod cannot change these hosts, so their image must hold the driver and the
  # runtime. If that is not the default runtime, name its RuntimeClass.
  driver: {managed: false}
  ociRuntime:
    managed: false
    # existingClass: ascend
`
	case version == "":
		return `  # No driver is known to suit this chip and release, so the hosts must bring
  # theirs. To have one installed, replace managed with a version.
  driver:
    managed: false
`
	}
	return fmt.Sprintf(`  # Installed only on a node that has no driver. Any other node keeps its own
  # until "kubectl npu upgrade" approves the change.
  driver:
    version: %q
`, version)
}
