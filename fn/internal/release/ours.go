package release

import (
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
)

// The flags of our own programs. A test compares them with the programs' own lists.

// Agent is npu-agent.
var Agent = &Program{Binary: "npu-agent", Ours: true, Pflag: true, Flags: []Flag{
	required(text("node-name")), required(text("config")), text("kubeconfig"), text("host-root").byDefault("/"),
	optional(address("listen")), duration("hold-down"), duration("settle"), boolean("version"),
}}

func setup(command []string, flags ...Flag) *Program {
	common := []Flag{
		text("host-root").byDefault("/host"), oneOf("log-level", "debug", "info", "warning", "error", "critical"),
		text("log-file"), count("log-max-backups"), count("log-max-age"),
		boolean("dry-run"), boolean("once"), duration("interval"), text("status-file"), text("payload"),
	}
	return &Program{Binary: "npu-setup", Command: command, Ours: true, Pflag: true, Flags: slices.Concat(common, flags)}
}

// The commands of npu-setup that the installers' pods run.
var (
	SetupDriver = setup([]string{"driver"},
		oneOf("source", "auto", "local", "packages"), text("driver-path").byDefault(ascend.DriverDir), text("package"), text("approval-file"))
	SetupRuntime = setup([]string{"runtime"},
		text("handler").byDefault("ascend"), boolean("default"), oneOf("restart", "idle", "always", "never"),
		text("config-file"), text("endpoint"), text("endpoint-file"))
	SetupSharing = setup([]string{"sharing"},
		text("layout"), text("chip"), text("approval-file"), text("driver-path").byDefault(ascend.DriverDir), text("device-plugin-dir"))
	SetupMindIO = setup([]string{"mindio"}, text("version"))
)
