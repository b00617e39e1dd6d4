package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

type platform struct{ os, arch string }

// The programs that render a policy, and those that run on nodes.
var (
	renderingPrograms = []string{"npu-render", "kubectl-npu"}
	nodePrograms      = []string{"npu-agent", "npu-setup"}
)

func (p platform) programs() []string {
	if p.os == "linux" {
		return slices.Concat(renderingPrograms, nodePrograms)
	}
	return renderingPrograms
}

func (p platform) executable(program string) string {
	if p.os == "windows" {
		return program + ".exe"
	}
	return program
}

// pathOf is where a program is kept in the checkout, so that the next build finds it up to date.
func (p platform) pathOf(program string) string {
	return filepath.Join("bin", p.os+"_"+p.arch, program)
}

// build returns a static program. One that renders knows those of the images that are built by now.
func (r release) build(program string, p platform) ([]byte, error) {
	ldflags := "-ldflags=-s -w -X " + module + "/fn/version.version=" + r.version
	if r.agent != "" && slices.Contains(renderingPrograms, program) {
		const set = " -X " + module + "/internal/ourimage."
		ldflags += set + "Agent=" + r.agent + set + "Renderer=" + r.renderer
	}
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-tags=kustomize_disable_go_plugin_support",
		ldflags, "-o", p.pathOf(program), "./cmd/"+program)
	cmd.Dir, cmd.Stderr = r.source, os.Stderr
	// The builder's own settings must not reach a release.
	cmd.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly",
		"GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0")
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("build %s for %s/%s: %w", program, p.os, p.arch, err)
	}
	return os.ReadFile(filepath.Join(r.source, p.pathOf(program)))
}
