package main

import (
	"errors"
	"fmt"
	"io/fs"
)

// dist writes one archive a platform, with the programs, the manual and the overlays.
func (r release) dist() error {
	var manual []file
	for _, top := range []string{"LICENSE", "README.md", "docs", "examples", "overlays"} {
		files, err := readTree(r.source, top)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		manual = append(manual, files...)
	}
	for _, p := range r.platforms {
		if err := r.archive(p, manual); err != nil {
			return err
		}
	}
	return nil
}

func (r release) archive(p platform, manual []file) error {
	programs, suffix, extension, pack := []string{"npu-render", "kubectl-npu"}, "", ".tar.gz", asTarGz
	switch p.os {
	case "linux":
		programs = append(programs, "npu-agent", "npu-setup")
	case "windows":
		suffix, extension, pack = ".exe", ".zip", asZip
	}
	top := fmt.Sprintf("npu-render_%s_%s_%s", r.version, p.os, p.arch)
	var files []file
	for _, program := range programs {
		data, err := r.build(program, p)
		if err != nil {
			return err
		}
		files = append(files, file{top + "/" + program + suffix, 0o755, data})
	}
	for _, f := range manual {
		files = append(files, file{top + "/" + f.name, f.mode, f.data})
	}
	data, err := pack(files)
	if err != nil {
		return err
	}
	return r.publish(top+extension, data)
}
