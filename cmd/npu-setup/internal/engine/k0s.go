package engine

import (
	"fmt"
	"path"
	"slices"

	"github.com/pelletier/go-toml/v2"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// k0sRecovery stands in a version 2 drop-in. Once k0s has refused that file, no pod runs that could say this.
const k0sRecovery = `k0s 1.36 and later do not start while this version 2 file is here.
To upgrade, or to recover: stop k0s, delete this file, and start the new k0s.
npu-setup then writes it again as version 3.`

func (e *Engine) k0sDropIns() string { return e.beside("containerd.d") }

// siteDropIn is a k0s drop-in other than ours.
type siteDropIn struct {
	path string
	// section is its table of handlers and default.
	section conf.Table
}

// siteDropIns returns them in the order in which they are merged.
func (e *Engine) siteDropIns(configVersion int) (dropIns []siteDropIn) {
	for _, hostPath := range e.host.Glob(e.k0sDropIns() + "/*.toml") {
		table, err := conf.Parse(e.host.Text(hostPath))
		if err == nil && path.Base(hostPath) != dropInName {
			dropIns = append(dropIns, siteDropIn{hostPath, table.Table(conf.Section(configVersion)...)})
		}
	}
	return dropIns
}

// unmerge makes the file that k0s has merged, up to 1.35, what it would be without our drop-in.
// From 1.36 containerd imports the drop-ins itself, and no file is merged.
func (e *Engine) unmerge(files []file, dropIn file) error {
	ours, err := conf.Parse(string(dropIn.onDisk))
	if err != nil {
		return step.Refusef("%s is damaged (%v); delete it", dropIn.path, err)
	}
	at := conf.Section(ours.Version(2))
	for i, f := range files {
		table := f.table()
		merged := table.Table(at...)
		if i == 0 || merged == nil || path.Dir(f.path) == e.k0sDropIns() {
			continue
		}
		site := e.siteDropIns(ours.Version(2))
		if ours.Table(at...)[conf.KeyDefault] != nil {
			delete(merged, conf.KeyDefault)
			for _, d := range site {
				if name := d.section.Text(conf.KeyDefault); name != "" {
					merged[conf.KeyDefault] = name
				}
			}
		}
		handlers := merged.Table(conf.KeyHandlers)
		for name := range ours.Table(at...).Table(conf.KeyHandlers) {
			delete(handlers, name)
			for _, d := range site {
				if own := d.section.Table(conf.KeyHandlers, name); own != nil && handlers != nil {
					handlers[name] = map[string]any(own)
				}
			}
		}
		text, err := toml.Marshal(table)
		if err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
		files[i].text = string(text)
	}
	return nil
}

// checkK0sOrder refuses an edit that a later drop-in would override.
func (e *Engine) checkK0sOrder(edit conf.Edit) error {
	for _, d := range slices.Backward(e.siteDropIns(edit.Version)) {
		if path.Base(d.path) < dropInName {
			break
		}
		theirDefault := d.section.Text(conf.KeyDefault)
		overrides := edit.Default != "" && theirDefault != "" && theirDefault != edit.Default
		for name := range edit.Handlers {
			overrides = overrides || binaryOf(d.section.Table(conf.KeyHandlers, name)) != ""
		}
		if overrides {
			return step.Refusef("k0s merges %s after %s, which it would override; rename it to 10-%s", d.path, dropInName, path.Base(d.path))
		}
	}
	return nil
}
