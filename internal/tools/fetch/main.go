// Command fetch installs the programs that the tests and the linter need.
//
//	go run ./internal/tools/fetch -dir .tools etcd kustomize
//
// A program that is on PATH or already in DIR/bin is left alone. The others come
// from conda-forge if micromamba is on PATH, else from their projects' releases.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

func main() {
	f := fetcher{
		goos: runtime.GOOS, goarch: runtime.GOARCH, log: os.Stderr,
		kubernetes: "https://dl.k8s.io", github: "https://github.com",
	}
	flag.StringVar(&f.dir, "dir", ".tools", "install into `DIR`/bin")
	flag.StringVar(&f.from, "from", "auto", "auto, conda-forge or releases")
	flag.Parse()
	if err := f.fetch(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "fetch:", err)
		os.Exit(1)
	}
}

type fetcher struct {
	dir, from          string
	goos, goarch       string
	kubernetes, github string // where releases are published
	log                io.Writer
}

func (f fetcher) bin(name string) string { return filepath.Join(f.dir, "bin", name) }

func (f fetcher) fetch(names []string) error {
	if !slices.Contains([]string{"auto", "conda-forge", "releases"}, f.from) {
		return fmt.Errorf("unknown source %q: use auto, conda-forge or releases", f.from)
	}
	var missing []program
	for _, name := range names {
		p, err := f.describe(name)
		switch {
		case err != nil:
			return err
		case runnable(name) || runnable(f.bin(name)):
		case p.linuxOnly && f.goos != "linux":
			fmt.Fprintf(f.log, "%s is fetched only on Linux; the tests that need it will skip\n", name)
		default:
			missing = append(missing, p)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if err := os.MkdirAll(f.bin(""), 0o755); err != nil {
		return err
	}
	condaByDefault := f.from == "auto" && runnable("micromamba")
	if f.from == "conda-forge" || condaByDefault {
		return f.fromCondaForge(missing)
	}
	for _, p := range missing {
		if err := f.fromRelease(p); err != nil {
			return fmt.Errorf("%s: %w; you can also put it on PATH yourself", p.name, err)
		}
	}
	return nil
}

func runnable(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (f fetcher) fromCondaForge(programs []program) error {
	prefix, err := filepath.Abs(filepath.Join(f.dir, "conda"))
	if err != nil {
		return err
	}
	verb := "create"
	if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err == nil {
		verb = "install"
	}
	args := []string{verb, "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	for _, p := range programs {
		if !slices.Contains(args, p.conda) {
			fmt.Fprintln(f.log, "installing", p.conda, "from conda-forge")
			args = append(args, p.conda)
		}
	}
	cmd := exec.Command("micromamba", args...)
	cmd.Stdout, cmd.Stderr = f.log, f.log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("micromamba: %w; TOOLS_FROM=releases downloads the projects' own builds instead", err)
	}
	for _, p := range programs {
		if err := os.Remove(f.bin(p.name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		if err := os.Symlink(filepath.Join("..", "conda", "bin", p.name), f.bin(p.name)); err != nil {
			return err
		}
	}
	return nil
}
