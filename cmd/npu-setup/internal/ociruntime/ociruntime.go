// Package ociruntime installs Ascend Docker Runtime and registers it with containerd.
package ociruntime

import (
	"context"
	"fmt"
	"path"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/engine"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// Settings says what the host should have.
type Settings struct {
	// Payload is the local directory with the files of the runtime's image.
	Payload string
	// Endpoint is "" until the agent has injected one.
	Endpoint   string
	ConfigFile string
	Handler    string
	Default    bool
	Restart    engine.Restart
}

// Pass brings the host in line. Every check comes before the first write.
func (s Settings) Pass(ctx context.Context, r *step.Run) (step.Outcome, error) {
	if err := engine.CheckHost(r.Host); err != nil {
		return step.Outcome{}, err
	}
	if s.Endpoint == "" {
		return step.Outcome{}, step.Waitf(
			"waiting for npu-agent to annotate this pod with %s; without the agent, set host.runtimeEndpoint", node.AnnotationEndpoint)
	}
	e, err := engine.Find(ctx, r.Host, s.Endpoint, s.ConfigFile)
	if err != nil {
		return step.Outcome{}, err
	}
	plan, err := e.Plan(ctx, engine.Request{Handler: s.Handler, Binary: binary, Default: s.Default})
	if err != nil {
		return step.Outcome{}, err
	}
	if err := checkPlaces(r.Host); err != nil {
		return step.Outcome{}, err
	}
	if err := checkEngine(r.Host, e.SearchPath, e.StateDir()); err != nil {
		return step.Outcome{}, err
	}
	files, err := find(r.Host, s.Payload)
	if err != nil {
		return step.Outcome{}, err
	}
	// Administrators add their own mounts to base.list.
	if r.Exists(BaseList) && !r.Untouched(BaseList) {
		delete(files, path.Base(BaseList))
	}
	if err := checkFiles(r.Host, files); err != nil {
		return step.Outcome{}, err
	}
	warning, err := checkMounts(r.Host, effective(r.Host, files, BaseList), effective(r.Host, files, Mounter))
	if err != nil {
		return step.Outcome{}, err
	}
	r.Entry.Engine = &hostrecord.Engine{Endpoint: s.Endpoint, Handler: s.Handler, ConfigFile: s.ConfigFile}
	if err := tryFirst(ctx, r, e, plan, files); err != nil {
		return step.Outcome{}, err
	}
	if err := install(r, files); err != nil {
		return step.Outcome{}, err
	}
	success := fmt.Sprintf("containerd %s has the handler %s", e.Live.Version, s.Handler)
	if warning != "" {
		success += ". But " + warning
	}
	return e.Apply(ctx, r, plan, s.Restart, success)
}

// Preflight returns what would stop Pass, as far as that shows without privileges or an endpoint.
func Preflight(h host.Host, staged string) (problems []error) {
	files, err := find(h, staged)
	if files == nil && err == nil && !h.Exists(binary) {
		err = fmt.Errorf("there is no Ascend Docker Runtime for %s in the image or in %s", host.Machine(), HostPayload)
	}
	for _, problem := range []error{engine.CheckHost(h), checkPlaces(h), err} {
		if problem != nil {
			problems = append(problems, problem)
		}
	}
	return problems
}
