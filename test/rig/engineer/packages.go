package engineer

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Version is that of the packages.
const Version = "v1.2.3"

// BuildPackages builds the archive and the images for this machine into dist.
func BuildPackages(dist string) error { return makeInto(dist, "dist", "image") }

// Release pushes the images for this machine to a registry, and builds the archive that knows them into dist.
func Release(dist, registry string) error { return makeInto(dist, "release", "REGISTRY="+registry) }

func makeInto(dist string, args ...string) error {
	root, err := testtool.FindRoot()
	if err != nil {
		return err
	}
	build := exec.Command("make", append(args, "-s", "VERSION="+Version, "PLATFORMS=linux/"+runtime.GOARCH, "DIST="+dist)...)
	// An outer make must not pass its variables on, and the machine's logins are not needed.
	build.Dir, build.Env = root, append(os.Environ(), "MAKEFLAGS=", "MAKELEVEL=", "DOCKER_CONFIG="+dist)
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", build, err, output)
	}
	return nil
}
