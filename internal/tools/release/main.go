// Command release builds the project's archives and images, and pushes the images.
// The same source, version and Go toolchain give the same bytes. Run it through
// "make release", or a part of it through "make dist", "make image" and "make push".
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

const module = "github.com/npu-render/npu-render"

// release is one version of the project, and where its files go.
type release struct {
	source, out string
	version     string
	platforms   []platform
	// agent and renderer are the two images with their digests, once "make release" has built them.
	agent, renderer string
}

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
	downloadURL := flags.String("download-url", "", "where the archives will be served, for the krew manifest")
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
	hasLinux := slices.ContainsFunc(r.platforms, func(p platform) bool { return p.os == "linux" })
	if !hasLinux && flags.Arg(0) != "dist" {
		return errors.New("images are for Linux, and PLATFORMS names no linux/ARCH")
	}
	switch command := flags.Arg(0); command {
	case "release":
		return r.all(*registry, *downloadURL)
	case "dist":
		return r.dist()
	case "image":
		return r.images()
	case "push":
		return r.push(*registry)
	default:
		return fmt.Errorf("unknown command %q: use release, dist, image or push", command)
	}
}
