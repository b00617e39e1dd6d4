package engine

import (
	"bytes"
	"context"
	"path"
	"slices"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// Swap is one file's content before and after a change; nil is no file.
type Swap struct {
	Path string `json:"path"`
	Old  []byte `json:"old"`
	New  []byte `json:"new"`
}

// same tells an empty file from a missing one.
func same(a, b []byte) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return bytes.Equal(a, b)
}

func changed(swaps []Swap) []Swap {
	return slices.DeleteFunc(slices.Clone(swaps), func(s Swap) bool { return same(s.Old, s.New) })
}

// content is nil for a file that we made, and that has nothing left in it.
func content(text string) []byte {
	if conf.OnlyNew(text) {
		return nil
	}
	return append([]byte{}, text...)
}

// swap appends the swap that gives a file a text, unless the file neither has nor gets an edit of ours.
func swap(swaps []Swap, f file, text string) []Swap {
	if !f.marked() && !conf.Marked(text) {
		return swaps
	}
	if conf.SameEdits(string(f.onDisk), text) {
		return append(swaps, Swap{f.path, f.onDisk, f.onDisk})
	}
	return append(swaps, Swap{f.path, f.onDisk, content(text)})
}

// dropIn returns the file of our own that the distribution merges in, if it takes one.
func (e *Engine) dropIn(files []file) (file, error) {
	main := files[0].table()
	firstLine := versionLine(main.Version(2))
	if e.kind == k0s {
		return read(e.host, path.Join(e.k0sDropIns(), dropInName), firstLine)
	}
	if e.kind == rancher && !e.isVersion1() {
		for _, dir := range []string{"config-v3.toml.d", "config.toml.d"} {
			if slices.Contains(main.List("imports"), e.beside(dir+"/*.toml")) {
				return read(e.host, e.beside(dir+"/"+dropInName), firstLine)
			}
		}
	}
	return file{}, nil
}

// swaps turns an edit of the files that containerd reads into changes to the files
// that outlive a restart: those same files, a template, or a drop-in.
func (e *Engine) swaps(
	ctx context.Context, files, candidate []file, target int, dropIn file, edit conf.Edit,
) (swaps []Swap, err error) {
	var template file
	if e.kind == rancher || e.kind == microK8s {
		if template, err = e.template(files[0]); err != nil {
			return nil, err
		}
	}
	// An edit stays in the template that holds it, if drop-ins arrive with an upgrade.
	targetIsGenerated := target == 0 || e.kind == k0s
	if dropIn.path != "" && !template.marked() && targetIsGenerated {
		return e.editDropIn(dropIn, edit)
	}
	for i, f := range files {
		text := candidate[i].text
		if i == 0 && template.path != "" {
			f, text = template, template.text
			if target == 0 {
				if text, err = e.editTemplate(ctx, template, files[0], edit); err != nil {
					return nil, e.needsPlainTemplate(template.path, err)
				}
			}
		}
		swaps = swap(swaps, f, text)
	}
	return swaps, nil
}

func (e *Engine) editDropIn(dropIn file, edit conf.Edit) ([]Swap, error) {
	if e.kind == k0s {
		if err := e.checkK0sOrder(edit); err != nil {
			return nil, err
		}
		if edit.Version == 2 {
			edit.Comment = k0sRecovery
		}
	}
	text, err := edit.Apply(dropIn.text)
	if err != nil {
		return nil, step.Refusef("%s is damaged (%v); delete it", dropIn.path, err)
	}
	return swap(nil, dropIn, text), nil
}
