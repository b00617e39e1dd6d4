package engine

import (
	"context"
	"fmt"
	"os"
	"strings"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
)

// validate compares containerd's view of the candidate with its view of the files
// as they are. Only our handler may differ.
func (e *Engine) validate(ctx context.Context, base dump, candidate []file, target int, plan Plan) error {
	want, edit := plan.Want, plan.edit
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
			"add that handler, or change %s", name, conf.KeyDefault)
	}
	if len(changed(plan.Swaps)) == 0 {
		return nil // The files stay as they are, as after an edit by hand.
	}
	got, written := after.handler(want.Handler), edit.Handlers[want.Handler]
	overridden := written != nil && !equivalent(got, written)
	if binaryOf(got) != want.Binary || !want.acceptsDefault(after.defaultName()) || overridden {
		return e.cannotEdit(candidate[target].path, edit, fmt.Errorf("containerd would not see handler %s as it was written", want.Handler))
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
		firstFew := strings.Join(others[:min(len(others), 5)], ", ")
		return e.cannotEdit(candidate[target].path, edit, fmt.Errorf("the change would also alter %s", firstFew))
	}
	return nil
}
