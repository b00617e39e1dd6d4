package vendorrig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
)

// image is one of the images that the rendered pods name.
type image struct {
	// name is the last element of its repository.
	name string
	// needs are patterns of files without which it cannot be the right image.
	needs []string
	// libraryPath is its LD_LIBRARY_PATH. A copy of an image's files does not carry its environment.
	libraryPath string
}

const (
	driverLibraries = ascend.DriverDir + "/lib64:" + ascend.DriverDir + "/lib64/driver:" + ascend.DriverDir + "/lib64/common"

	schedulerImage  = "vc-scheduler"
	schedulerPlugin = "plugins/volcano-npu_v*.so"
	runtimeImage    = "ascend-docker-runtime"
)

var images = []image{
	{"ascend-k8sdeviceplugin", []string{"usr/local/bin/device-plugin", "usr/local/faultCode.json"}, driverLibraries},
	{"noded", []string{"usr/local/bin/noded", "usr/local/NodeDConfiguration.json", "bin/sh"}, driverLibraries},
	{"npu-exporter", []string{"usr/local/bin/npu-exporter", "bin/sh"}, driverLibraries + ":" + ascend.DCMIDir},
	{"clusterd", []string{"usr/local/bin/clusterd", "home/hwMindX/faultDuration.json"}, ""},
	{"ascend-operator", []string{"usr/local/bin/ascend-operator"}, ""},
	{"vc-controller-manager", []string{"vc-controller-manager"}, ""},
	{schedulerImage, []string{"vc-scheduler", schedulerPlugin}, ""},
	{runtimeImage, nil, ""}, // npu-setup searches it, and says what it lacks.
	{"busybox", []string{"bin/sh", "bin/chown"}, ""},
}

// Programs is a directory that holds the files of each of the vendor's images, in a folder with the image's name.
type Programs struct {
	Dir string
	// Release is the MindCluster release, as the name of the scheduler's plugin gives it.
	Release string
}

// FindPrograms checks a directory. Its error lists everything that is missing.
func FindPrograms(dir string) (Programs, error) {
	const manual = "docs/contributing/vendor-suite.md says how to fill it"
	if dir == "" {
		return Programs{}, errors.New("VENDOR_PROGRAMS is not set. It names a directory with the files of the vendor's images: " + manual)
	}
	if !filepath.IsAbs(dir) {
		return Programs{}, fmt.Errorf("VENDOR_PROGRAMS is %s, and must be an absolute path", dir)
	}
	var missing []string
	for _, image := range images {
		missing = append(missing, image.missingFrom(dir)...)
	}
	if len(missing) > 0 {
		return Programs{}, fmt.Errorf("%s is incomplete; %s. It lacks:\n  %s", dir, manual, strings.Join(missing, "\n  "))
	}
	plugins, err := fs.Glob(os.DirFS(dir), path.Join(schedulerImage, schedulerPlugin))
	if err != nil {
		return Programs{}, err
	}
	release := regexp.MustCompile(`^volcano-npu_|(_linux-.*)?\.so$`).ReplaceAllString(path.Base(plugins[0]), "")
	return Programs{Dir: dir, Release: release}, nil
}

func (i image) missingFrom(dir string) (missing []string) {
	if entries, err := os.ReadDir(filepath.Join(dir, i.name)); err != nil || len(entries) == 0 {
		return []string{i.name + "/: all files of the image " + i.name}
	}
	for _, pattern := range i.needs {
		if !holds(filepath.Join(dir, i.name), pattern) {
			missing = append(missing, path.Join(i.name, pattern))
		}
	}
	return missing
}

// holds counts a link as a file, because its target is a path inside the image.
func holds(root, pattern string) bool {
	entries, _ := os.ReadDir(filepath.Join(root, path.Dir(pattern))) // A directory that cannot be read holds nothing.
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		matches, _ := path.Match(path.Base(pattern), entry.Name()) // The patterns are sound.
		return matches
	})
}

// vendorImage returns the image that a container names, unless it is one that only our programs run in.
func vendorImage(reference string) (image, bool) {
	name, _, _ := strings.Cut(path.Base(reference), ":")
	all := slices.Concat(images, optionalImages)
	index := slices.IndexFunc(all, func(i image) bool { return i.name == name })
	if index < 0 {
		return image{}, false
	}
	return all[index], true
}
