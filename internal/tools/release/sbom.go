package main

import (
	"bytes"
	"debug/buildinfo"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
)

// inventory holds a release's parts by their references, and what each is made of.
type inventory struct {
	parts map[string]cdx.Component
	holds map[string][]string
}

func (i inventory) add(whole string, part cdx.Component) {
	i.parts[part.BOMRef] = part
	i.holds[whole] = append(i.holds[whole], part.BOMRef)
}

// sbom writes a CycloneDX document of the images, the programs, and the Go modules that the linker recorded in
// those on any platform. It has no time and no serial number, so that it is as reproducible as the rest.
func (r release) sbom(pushed []pushable) error {
	all := inventory{map[string]cdx.Component{}, map[string][]string{}}
	whole := cdx.Component{BOMRef: module, Type: cdx.ComponentTypeApplication, Name: module, Version: r.version}
	for _, p := range r.platforms {
		for _, program := range p.programs() {
			info, err := buildinfo.ReadFile(filepath.Join(r.source, p.pathOf(program)))
			if err != nil {
				return err
			}
			all.add(whole.BOMRef, r.programPart(program))
			all.add(program, modulePart("stdlib", strings.TrimPrefix(info.GoVersion, "go")))
			for _, dependency := range info.Deps {
				all.add(program, modulePart(dependency.Path, dependency.Version))
			}
		}
	}
	for _, p := range pushed {
		all.add(whole.BOMRef, r.imagePart(p))
		for _, program := range p.spec.programs {
			all.add(p.pinned, r.programPart(path.Base(program)))
		}
	}
	var data bytes.Buffer
	encoder := cdx.NewBOMEncoder(&data, cdx.BOMFileFormatJSON).SetPretty(true)
	if err := encoder.EncodeVersion(all.document(whole), cdx.SpecVersion1_6); err != nil {
		return err
	}
	return r.publish("npu-render_"+r.version+"_sbom.cdx.json", data.Bytes())
}

func (r release) programPart(program string) cdx.Component {
	return cdx.Component{BOMRef: program, Type: cdx.ComponentTypeApplication, Name: program, Version: r.version}
}

func (r release) imagePart(p pushable) cdx.Component {
	_, digest, _ := strings.Cut(p.pinned, "@sha256:")
	return cdx.Component{
		BOMRef: p.pinned, Type: cdx.ComponentTypeContainer, Name: p.tag.Context().Name(), Version: r.version,
		Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: digest}},
	}
}

func modulePart(name, version string) cdx.Component {
	purl := "pkg:golang/" + name + "@" + url.QueryEscape(version)
	return cdx.Component{BOMRef: purl, Type: cdx.ComponentTypeLibrary, Name: name, Version: version, PackageURL: purl}
}

func (i inventory) document(whole cdx.Component) *cdx.BOM {
	var parts []cdx.Component
	for _, ref := range slices.Sorted(maps.Keys(i.parts)) {
		parts = append(parts, i.parts[ref])
	}
	var dependencies []cdx.Dependency
	for _, ref := range slices.Sorted(maps.Keys(i.holds)) {
		held := slices.Compact(slices.Sorted(slices.Values(i.holds[ref])))
		dependencies = append(dependencies, cdx.Dependency{Ref: ref, Dependencies: &held})
	}
	bom := cdx.NewBOM()
	bom.Metadata, bom.Components, bom.Dependencies = &cdx.Metadata{Component: &whole}, &parts, &dependencies
	return bom
}
