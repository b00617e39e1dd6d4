package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
)

const runcShim = "io.containerd.runc.v2"

// Request is the handler to have. Without a Binary it asks for our edits to be undone.
type Request struct {
	Handler, Binary string
	Default         bool
}

// Plan is how to get there.
type Plan struct {
	// Swaps holds every file that has or gets an edit of ours, changed or not.
	Swaps []Swap
	Want  Want
	// Binaries maps the programs of the resulting handlers to the handlers' names.
	Binaries map[string]string

	edit    conf.Edit
	removal bool
}

// Plan works out the change from the files as they would be without our edits, so
// the handler copies the default one's current settings. Whatever it would change or
// bring into effect has been validated by the host's containerd.
func (e *Engine) Plan(ctx context.Context, request Request) (Plan, error) {
	files, err := e.load()
	if err != nil {
		return Plan{}, err
	}
	dropIn, err := e.dropIn(files)
	if err != nil {
		return Plan{}, err
	}
	if e.kind == k0s && dropIn.marked() {
		if err := e.unmerge(files, dropIn); err != nil {
			return Plan{}, err
		}
	}
	base, err := e.dumpOf(ctx, files)
	if err != nil {
		return Plan{}, fmt.Errorf("the configuration in %s is already invalid: %w", e.config, err)
	}
	if base.disablesCRI() {
		return Plan{}, fmt.Errorf("%s now has CRI in disabled_plugins, so containerd would run no pod after a restart; take it out", e.config)
	}
	target := e.target(files, request)
	edit, err := e.edit(base, files, target, request)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Want: want(base, request), Binaries: map[string]string{}, edit: edit, removal: request.Binary == ""}
	for name := range base.section().Table(conf.KeyHandlers) {
		plan.Binaries[binaryOf(base.handler(name))] = name
	}
	candidate := slices.Clone(files)
	if candidate[target].text, err = edit.Apply(files[target].text); err != nil {
		return Plan{}, e.cannotEdit(files[target].path, edit, err)
	}
	if plan.Swaps, err = e.swaps(ctx, files, candidate, target, dropIn, edit); err != nil {
		return Plan{}, err
	}
	if len(changed(plan.Swaps)) == 0 && plan.Want.Check(e.Live) == nil {
		return plan, nil
	}
	return plan, e.validate(ctx, base, candidate, target, plan)
}

func binaryOf(handler conf.Table) string {
	program, _ := handler.Table("options").Option("BinaryName").(string)
	return program
}

func usesSystemd(handler conf.Table) bool {
	systemd, _ := handler.Table("options").Option("SystemdCgroup").(bool)
	return systemd
}

func want(base dump, request Request) Want {
	return Want{
		Handler:     request.Handler,
		Binary:      cmp.Or(request.Binary, binaryOf(base.handler(request.Handler))),
		Default:     request.Default || base.defaultName() == request.Handler,
		SameCgroups: request.Binary != "",
	}
}

// target picks the file to edit: the last one that could override the handler or the default.
func (e *Engine) target(files []file, request Request) int {
	for i, f := range slices.Backward(files) {
		table := f.table()
		at := conf.Section(e.sectionVersion(files, i))
		section := table.Table(at...)
		replacesSection := e.isVersion1() && table.Table(at[:2]...) != nil
		setsHandler := section.Table(conf.KeyHandlers, request.Handler) != nil
		setsDefault := request.Default && section[conf.KeyDefault] != nil
		if replacesSection || setsHandler || setsDefault {
			return i
		}
	}
	return 0
}

// edit is empty where the configuration has an equivalent handler of its own.
func (e *Engine) edit(base dump, files []file, target int, request Request) (conf.Edit, error) {
	table := files[target].table()
	edit := conf.Edit{Version: e.sectionVersion(files, target), Handlers: map[string]conf.Table{}}
	if request.Binary == "" {
		return edit, nil
	}
	model := modelOf(base, request.Handler)
	if model == nil {
		return edit, e.noModel(base, files[target].path, request)
	}
	handler := model.Pruned()
	options := model.Table("options").Pruned()
	for _, key := range options.Spellings("BinaryName") {
		delete(options, key)
	}
	options[programKey(base.handler(request.Handler))] = request.Binary
	handler["options"] = map[string]any(options)
	if !equivalent(base.handler(request.Handler), handler) {
		if sandboxer, ok := handler["sandboxer"]; ok && edit.Version < 3 {
			delete(handler, "sandboxer")
			handler["sandbox_mode"] = sandboxer
		}
		edit.Handlers[request.Handler] = handler
		if e.isVersion1() && table.Table(conf.Section(edit.Version)...).Table(conf.KeyHandlers) == nil {
			edit.Handlers["runc"] = base.handler("runc").Pruned()
		}
	}
	if request.Default && base.defaultName() != request.Handler {
		edit.Default = request.Handler
	}
	return edit, nil
}

func equivalent(a, b conf.Table) bool {
	return a.Text("runtime_type") == b.Text("runtime_type") && binaryOf(a) == binaryOf(b) && usesSystemd(a) == usesSystemd(b)
}

// modelOf returns the handler whose settings ours copies, or nil. The last choice is
// the one that has its name already, as after the advice of noModel.
func modelOf(base dump, name string) conf.Table {
	if model := base.handler(base.defaultName()); model.Text("runtime_type") == runcShim {
		return model
	}
	for _, model := range []conf.Table{base.handler("runc"), base.handler(name)} {
		if strings.HasPrefix(model.Text("runtime_type"), "io.containerd.runc.") {
			return model
		}
	}
	return nil
}

// programKey spells the option as the handler that ours replaces does. Where files are
// merged key by key, another spelling would leave both programs in the handler.
func programKey(replaced conf.Table) string {
	spellings := replaced.Table("options").Pruned().Spellings("BinaryName")
	if len(spellings) == 0 {
		return "BinaryName"
	}
	return spellings[len(spellings)-1]
}
