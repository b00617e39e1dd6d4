package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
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
	// State is containerd's state directory.
	State string
	// Binaries maps the programs of the resulting handlers to the handlers' names.
	Binaries map[string]string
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
		if err := unmerge(files, dropIn); err != nil {
			return Plan{}, err
		}
	}
	base, err := e.dumpOf(ctx, files)
	if err != nil {
		return Plan{}, fmt.Errorf("the configuration in %s is already invalid: %w", e.config, err)
	}
	if base.disablesCRI() {
		return Plan{}, fmt.Errorf("%s now has CRI in disabled_plugins, so containerd would run no pod after a restart", e.config)
	}
	target := e.target(files, request)
	edit, err := e.edit(base, files, target, request)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Want: want(base, request), State: base.Text("state"), Binaries: map[string]string{}}
	for name := range base.section().Table(conf.KeyHandlers) {
		plan.Binaries[binaryOf(base.handler(name))] = name
	}
	candidate := slices.Clone(files)
	if candidate[target].text, err = edit.Apply(files[target].text); err != nil {
		return Plan{}, byHand(files[target].path, err)
	}
	if plan.Swaps, err = e.swaps(files, candidate, target, dropIn, edit); err != nil {
		return Plan{}, err
	}
	if len(changed(plan.Swaps)) == 0 && plan.Want.Check(e.Live) == nil {
		return plan, nil
	}
	return plan, e.validate(ctx, base, candidate, plan.Want, edit)
}

func byHand(hostPath string, why error) error {
	return step.Refusef("%s cannot be edited safely: %v; add the handler to it by hand", hostPath, why)
}

func binaryOf(handler conf.Table) string { return handler.Table("options").Text("BinaryName") }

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
	main := files[0].table().Version(1)
	for i, f := range slices.Backward(files) {
		table := f.table()
		at := conf.Section(table.Version(main))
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
	edit := conf.Edit{Version: table.Version(files[0].table().Version(1)), Handlers: map[string]conf.Table{}}
	if request.Binary == "" {
		return edit, nil
	}
	model := base.handler(base.defaultName())
	if model.Text("runtime_type") != runcShim {
		model = base.handler("runc")
	}
	if !strings.HasPrefix(model.Text("runtime_type"), "io.containerd.runc.") {
		return edit, byHand(e.config, fmt.Errorf("neither the default handler nor runc uses %s, so there are no settings to copy", runcShim))
	}
	handler := model.Pruned()
	options := model.Table("options").Pruned()
	options["BinaryName"] = request.Binary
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
	return a.Text("runtime_type") == b.Text("runtime_type") && binaryOf(a) == binaryOf(b) && cgroupDriver(a) == cgroupDriver(b)
}

func cgroupDriver(handler conf.Table) string {
	if systemd, _ := handler.Table("options")["SystemdCgroup"].(bool); systemd {
		return "systemd"
	}
	return "cgroupfs"
}

// validate compares containerd's view of the candidate with its view of the files
// as they are. Only our handler may differ.
func (e *Engine) validate(ctx context.Context, base dump, candidate []file, want Want, edit conf.Edit) error {
	current := e.config
	if candidate[0].onDisk == nil {
		current = os.DevNull // The daemon does without the file, but the dump of 1.x does not.
	}
	before, err := e.dump(ctx, current, nil)
	if err != nil {
		return fmt.Errorf("the configuration in %s is already invalid: %w", e.config, err)
	}
	after, err := e.dumpOf(ctx, candidate)
	if err != nil {
		return fmt.Errorf("the new configuration is invalid, and was not written: %w", err)
	}
	// The dump passes this, but the CRI plugin would not start. Where the file was
	// like that already, no rollback would bring it back.
	if name := after.defaultName(); after.handler(name) == nil {
		return fmt.Errorf("the default handler %s would not exist, so containerd would run no pod after a restart; "+
			"change %s in its configuration", name, conf.KeyDefault)
	}
	got, written := after.handler(want.Handler), edit.Handlers[want.Handler]
	overridden := written != nil && !equivalent(got, written)
	if binaryOf(got) != want.Binary || !want.acceptsDefault(after.defaultName()) || overridden {
		return byHand(e.config, fmt.Errorf("containerd would not see handler %s as it was written", want.Handler))
	}
	// Our handlers may differ, and so may the default where it names one of them.
	ours := func(name string) bool {
		addedUnderEarlierName := base.handler(name) == nil && after.handler(name) == nil
		return name == want.Handler || addedUnderEarlierName
	}
	if ours(before.defaultName()) || ours(after.defaultName()) {
		delete(before.section(), conf.KeyDefault)
		delete(after.section(), conf.KeyDefault)
	}
	for name := range before.section().Table(conf.KeyHandlers) {
		if ours(name) {
			delete(before.section().Table(conf.KeyHandlers), name)
		}
	}
	delete(after.section().Table(conf.KeyHandlers), want.Handler)
	delete(before.Table, "imports")
	delete(after.Table, "imports")
	if others := conf.Differences(before.Table, after.Table); len(others) > 0 {
		return byHand(e.config, fmt.Errorf("the change would also alter %s", strings.Join(others[:min(len(others), 5)], ", ")))
	}
	return nil
}
