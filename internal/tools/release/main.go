// Command release builds the project's archives and images, and pushes the images.
// The same source, version and Go toolchain give the same bytes. Run it through
// "make dist", "make image" and "make push".
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const module = "github.com/npu-render/npu-render"

// release is one version of the project, and where its files go.
type release struct {
	source, out string
	version     string
	platforms   []platform
}

type platform struct{ os, arch string }

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	var r release
	flags := flag.NewFlagSet("release", flag.ExitOnError)
	flags.StringVar(&r.source, "source", ".", "the top of the checkout")
	flags.StringVar(&r.out, "out", "dist", "the directory for the archives")
	flags.StringVar(&r.version, "version", "", "the version that the programs report, and the images' tag")
	platforms := flags.String("platforms", "", "OS/ARCH pairs, separated by spaces")
	registry := flags.String("registry", "", "the registry and path to push to")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if !regexp.MustCompile(`^\w[\w.-]{0,127}$`).MatchString(r.version) {
		return fmt.Errorf("VERSION %q cannot be an image's tag; use letters, digits, dots and hyphens, as in v1.2.3", r.version)
	}
	for _, pair := range strings.Fields(*platforms) {
		goos, arch, ok := strings.Cut(pair, "/")
		if !ok {
			return fmt.Errorf("platform %q is not of the form OS/ARCH", pair)
		}
		r.platforms = append(r.platforms, platform{goos, arch})
	}
	if len(r.platforms) == 0 {
		return errors.New("PLATFORMS is empty")
	}
	switch command := flags.Arg(0); command {
	case "dist":
		return r.dist()
	case "image":
		return r.images()
	case "push":
		return r.push(*registry)
	default:
		return fmt.Errorf("unknown command %q: use dist, image or push", command)
	}
}

// build returns a static program. It is kept in bin/, where the next build finds
// it up to date.
func (r release) build(program string, p platform) ([]byte, error) {
	path := filepath.Join("bin", p.os+"_"+p.arch, program)
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-tags=kustomize_disable_go_plugin_support",
		"-ldflags=-s -w -X "+module+"/fn/version.version="+r.version, "-o", path, "./cmd/"+program)
	cmd.Dir, cmd.Stderr = r.source, os.Stderr
	// The builder's own settings must not reach a release.
	cmd.Env = append(os.Environ(), "GOOS="+p.os, "GOARCH="+p.arch, "CGO_ENABLED=0", "GOFLAGS=-mod=readonly",
		"GOWORK=off", "GOAMD64=v1", "GOARM64=v8.0")
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("build %s for %s/%s: %w", program, p.os, p.arch, err)
	}
	return os.ReadFile(filepath.Join(r.source, path))
}
