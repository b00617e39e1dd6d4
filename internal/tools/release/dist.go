package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// unreleasedRenderer is how the overlays name the image of npu-render.
const unreleasedRenderer = "localhost/npu-render:dev"

// dist writes one archive a platform, with the programs, the manual and the overlays.
func (r release) dist() error {
	manual, err := r.manual()
	if err != nil {
		return err
	}
	for _, p := range r.platforms {
		if err := r.archive(p, manual); err != nil {
			return err
		}
	}
	return nil
}

// manual returns an archive's other files. Once the image of npu-render is pushed, the overlays name it.
func (r release) manual() ([]file, error) {
	var manual []file
	for _, top := range []string{"LICENSE", "README.md", "docs", "examples", "overlays"} {
		files, err := readTree(r.source, top)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		manual = append(manual, files...)
	}
	for i, f := range manual {
		if r.renderer != "" && strings.HasPrefix(f.name, "overlays/") {
			manual[i].data = bytes.ReplaceAll(f.data, []byte(unreleasedRenderer), []byte(r.renderer))
		}
	}
	return slices.DeleteFunc(manual, func(f file) bool { return path.Ext(f.name) == ".go" }), nil
}

// folderName is that of the one folder in a platform's archive.
func (r release) folderName(p platform) string {
	return fmt.Sprintf("npu-render_%s_%s_%s", r.version, p.os, p.arch)
}

func (r release) archiveName(p platform) string {
	if p.os == "windows" {
		return r.folderName(p) + ".zip"
	}
	return r.folderName(p) + ".tar.gz"
}

func (r release) archive(p platform, manual []file) error {
	top := r.folderName(p)
	var files []file
	for _, program := range p.programs() {
		data, err := r.build(program, p)
		if err != nil {
			return err
		}
		files = append(files, file{top + "/" + p.executable(program), 0o755, data})
	}
	for _, f := range manual {
		files = append(files, file{top + "/" + f.name, f.mode, f.data})
	}
	pack := asTarGz
	if path.Ext(r.archiveName(p)) == ".zip" {
		pack = asZip
	}
	data, err := pack(files)
	if err != nil {
		return err
	}
	return r.publish(r.archiveName(p), data)
}
