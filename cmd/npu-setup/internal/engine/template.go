package engine

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// template returns the file from which the main one is generated.
func (e *Engine) template(main file) (file, error) {
	if e.kind == microK8s {
		f, err := read(e.host, e.beside("containerd-template.toml"), "")
		if err == nil && f.onDisk == nil {
			err = e.needsPlainTemplate(f.path, errors.New("it does not exist"))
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

// editTemplate returns the template's text with the edit.
func (e *Engine) editTemplate(ctx context.Context, template, generated file, edit conf.Edit) (string, error) {
	if edit.Empty() {
		return template.text, nil
	}
	tables, err := edit.Tables()
	if err != nil {
		return "", err
	}
	// Rancher's distributions take "{{" for an action, so tables that hold it have to be escaped below.
	hasActions := strings.Contains(template.text, "{{") || strings.Contains(tables, "{{")
	if e.kind == microK8s || !hasActions {
		return edit.Apply(template.text)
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
	if template.onDisk == nil && e.isVersion1() {
		if v := e.rancherVersion(ctx); lacksBaseTemplate(v) {
			return "", fmt.Errorf("k3s and RKE2 %d.%d.%d have no base template for a new one to call", v[0], v[1], v[2])
		}
	}
	return conf.Append(template.text, strings.ReplaceAll(tables, "{{", `{{"{{"}}`)), nil
}

// rancherVersion asks the program that has started containerd; nil if that is no k3s or RKE2, or does not say.
func (e *Engine) rancherVersion(ctx context.Context) version {
	_, program, _ := e.host.Process(e.process.Parent())
	name := path.Base(program)
	if !strings.HasPrefix(name, "k3s") && !strings.HasPrefix(name, "rke2") {
		return nil
	}
	output, _ := e.host.Run(ctx, host.Command{Argv: []string{program, "--version"}, Name: name, Timeout: time.Minute})
	return parseVersion(output)
}

// lacksBaseTemplate is false for an unknown version: the rollback guards that case.
func lacksBaseTemplate(v version) bool {
	return v.within(version{1}, version{1, 25, 13}) ||
		v.within(version{1, 26}, version{1, 26, 8}) ||
		v.within(version{1, 27}, version{1, 27, 5}) ||
		v.within(version{1, 28}, version{1, 28, 1})
}
