package engine

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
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
		return read(e.host, e.beside("containerd.d/"+dropInName), firstLine)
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

// unmerge takes what our drop-in sets out of the files that k0s has generated.
func unmerge(files []file, dropIn file) error {
	ours, err := conf.Parse(string(dropIn.onDisk))
	if err != nil {
		return byHand(dropIn.path, err)
	}
	section := conf.Section(ours.Version(2))
	var paths [][]string
	if ours.Table(section...)[conf.KeyDefault] != nil {
		paths = append(paths, append(slices.Clone(section), conf.KeyDefault))
	}
	for name := range ours.Table(section...).Table(conf.KeyHandlers) {
		paths = append(paths, append(slices.Clone(section), conf.KeyHandlers, name))
	}
	for i := range files {
		for _, at := range paths {
			if files[i].text, err = conf.Without(files[i].text, at...); err != nil {
				return err
			}
		}
	}
	return nil
}

// template returns the file from which the main one is generated.
func (e *Engine) template(main file) (file, error) {
	if e.kind == microK8s {
		f, err := read(e.host, e.beside("containerd-template.toml"), "")
		if err == nil && f.onDisk == nil {
			err = byHand(f.path, errors.New("it does not exist"))
		}
		return f, err
	}
	const olderName, v3Name = "config.toml.tmpl", "config-v3.toml.tmpl"
	// A new version 3 template would hide the user's older one.
	mayCreateV3 := !e.host.Exists(e.beside(olderName)) && main.table().Version(1) >= 3
	useV3 := e.host.Exists(e.beside(v3Name)) || mayCreateV3
	name := olderName
	if useV3 && !e.isVersion1() {
		name = v3Name
	}
	return read(e.host, e.beside(name), `{{ template "base" . }}`)
}

// swaps turns an edit of the files that containerd reads into changes to the files
// that outlive a restart: those same files, a template, or a drop-in.
func (e *Engine) swaps(files, candidate []file, target int, dropIn file, edit conf.Edit) (swaps []Swap, err error) {
	var template file
	if e.kind == rancher || e.kind == microK8s {
		if template, err = e.template(files[0]); err != nil {
			return nil, err
		}
	}
	// An edit stays in the template that holds it, if drop-ins arrive with an upgrade.
	targetIsGenerated := target == 0 || e.kind == k0s
	if dropIn.path != "" && !template.marked() && targetIsGenerated {
		text, err := edit.Apply(dropIn.text)
		if err != nil {
			return nil, byHand(dropIn.path, err)
		}
		return swap(nil, dropIn, text), nil
	}
	for i, f := range files {
		text := candidate[i].text
		if i == 0 && template.path != "" {
			f, text = template, template.text
			if target == 0 {
				if text, err = e.editTemplate(template, files[0], edit); err != nil {
					return nil, byHand(template.path, err)
				}
			}
		}
		swaps = swap(swaps, f, text)
	}
	return swaps, nil
}

func (e *Engine) editTemplate(template, generated file, edit conf.Edit) (string, error) {
	if e.kind == microK8s {
		return edit.Apply(template.text)
	}
	if edit.Empty() {
		return template.text, nil
	}
	// A Go template cannot be parsed as TOML, so it can only be added to.
	if edit.Default != "" {
		return "", errors.New("ociRuntime.default needs " + conf.KeyDefault + " changed in a template, on a release without drop-ins")
	}
	for name := range edit.Handlers {
		if generated.table().Table(conf.Section(edit.Version)...).Table(conf.KeyHandlers, name) != nil {
			return "", errors.New("it gives " + path.Base(generated.path) + " a handler " + name + " with other settings")
		}
	}
	tables, err := edit.Tables()
	return conf.Append(template.text, strings.ReplaceAll(tables, "{{", `{{"{{"}}`)), err
}
