package engine

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// This file words the manual steps. Once one has been taken, the next pass must not refuse again.

// describe says what an edit does, with the settings that make a handler count as equivalent.
func describe(edit conf.Edit) string {
	var steps []string
	for _, name := range slices.Sorted(maps.Keys(edit.Handlers)) {
		handler := edit.Handlers[name]
		steps = append(steps, fmt.Sprintf("give the handler %s runtime_type = %q, options.BinaryName = %q and options.SystemdCgroup = %t",
			name, handler.Text("runtime_type"), binaryOf(handler), usesSystemd(handler)))
	}
	if edit.Default != "" {
		steps = append(steps, fmt.Sprintf("set %s = %q", conf.KeyDefault, edit.Default))
	}
	if len(steps) == 0 {
		return "undo the edits that are marked npu-setup"
	}
	return strings.Join(steps, "; ")
}

// byHand says where to make a change to the file that containerd reads, so that it lasts.
func (e *Engine) byHand(hostPath, change string) string {
	switch e.kind {
	case plain:
		return fmt.Sprintf("by hand, in %s: %s. Leave the restart to npu-setup", hostPath, change)
	case k0s:
		return fmt.Sprintf("by hand, in a file of your own in %s: %s", e.k0sDropIns(), change)
	}
	return fmt.Sprintf("by hand, in the template of %s: %s. Then restart %s", e.config, change, strings.Join(e.units, " or "))
}

// cannotEdit refuses an edit, and asks for the same to be made by hand.
func (e *Engine) cannotEdit(hostPath string, edit conf.Edit, why error) error {
	// There a manual edit takes effect before the runtime is installed and tried, so the default waits for the next pass.
	if e.kind != plain && len(edit.Handlers) > 0 {
		edit.Default = ""
	}
	return step.Refusef("%s cannot be edited safely: %v. Do this %s", hostPath, why, e.byHand(hostPath, describe(edit)))
}

// noModel refuses a configuration that has no handler whose settings ours could copy.
func (e *Engine) noModel(base dump, hostPath string, request Request) error {
	change := fmt.Sprintf("give the handler %s runtime_type = %q and options.BinaryName = %q, "+
		"and options.SystemdCgroup = true if the kubelet's cgroupDriver is systemd", request.Handler, runcShim, request.Binary)
	refusal := fmt.Sprintf("neither the default handler nor runc uses %s, so there are no settings to copy", runcShim)
	// On cgroup v1, Huawei's installer has put every pod under its runtime in this way.
	const v1Shim = "io.containerd.runtime.v1.linux"
	program := base.Table.Table("plugins", v1Shim).Text("runtime")
	if base.handler(base.defaultName()).Text("runtime_type") == v1Shim && path.Base(program) == path.Base(request.Binary) {
		return step.Refusef("%s. Every pod here already runs under %s: to keep that, set ociRuntime.managed: false for this node's pool. "+
			"Otherwise do this %s", refusal, program, e.byHand(hostPath, change))
	}
	return step.Refusef("%s. Do this %s", refusal, e.byHand(hostPath, change))
}

// needsPlainTemplate refuses an edit that a template only takes if it is plain TOML.
func (e *Engine) needsPlainTemplate(template string, why error) error {
	return step.Refusef("%s cannot be edited safely: %v. Make it a copy of %s, which npu-setup can edit, "+
		"or register the runtime yourself and set ociRuntime.managed: false", template, why, e.config)
}

// withoutRestart is the way forward where npu-setup cannot restart the engine.
func (e *Engine) withoutRestart(plan Plan) string {
	switch {
	case e.kind == k0s && plan.removal:
		return "delete " + path.Join(e.k0sDropIns(), dropInName) + " by hand"
	case e.kind == k0s:
		return "do this " + e.byHand(e.config, describe(plan.edit))
	case plan.removal:
		return "on the node, run npu-setup remove --host-root=/ --restart=never and restart the engine yourself"
	}
	return "set ociRuntime.restart: never, drain the node and restart the engine yourself"
}
