package survey

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/mindio"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file looks into the vendor's images, through the processes that run in them. It runs nothing there.

// container is a running process with the files that it sees.
type container struct {
	host.Process
	files host.Host
}

// inContainers checks each process, and gives the overall finding.
func (m *machine) inContainers(processes []host.Process, none string, check func(container) Finding) Finding {
	var findings []Finding
	for _, process := range processes {
		if files, err := m.FilesOf(process); err != nil {
			findings = append(findings, notSettled(err.Error()))
		} else {
			findings = append(findings, check(container{process, files}))
		}
	}
	return overall(findings, none)
}

// setupPods returns the main processes of our pods that run that command of npu-setup.
func (m *machine) setupPods(command string) []host.Process {
	return slices.DeleteFunc(m.ProcessesNamed(rootUser, "npu-setup"), func(p host.Process) bool {
		args := p.Args()
		return len(args) < 3 || args[1] != command || host.FlagValue(args, "--payload") == ""
	})
}

// payload lists the local paths of what one of our pods has from its image.
func (c container) payload() []string { return filesIn(c.files, host.FlagValue(c.Args(), "--payload")) }

func filesIn(files host.Host, dir string) []string {
	return payload.Find(files.Local(dir), func(string) bool { return true })
}

func baseNames(paths []string) (names []string) {
	for _, local := range paths {
		names = append(names, filepath.Base(local))
	}
	return names
}

func runtimeImage(m *machine) Finding {
	return m.inContainers(m.setupPods("runtime"), "the runtime's pod does not run here", func(c container) Finding {
		names := baseNames(c.payload())
		lacks := ociruntime.Lacking(names)
		if len(lacks) > 0 && !slices.ContainsFunc(names, ociruntime.ArchiveName.MatchString) {
			return refuted("the image has no archive, and no " + list(lacks))
		}
		return confirmed("the image has " + list(names))
	})
}

func driverCatalogue(m *machine) Finding {
	return m.inContainers(m.setupPods("driver"), "the driver's pod does not run here", func(c container) Finding {
		var versions, names []string
		for _, local := range c.payload() {
			if !driver.IsCatalogue(local) {
				continue
			}
			versions = append(versions, filepath.Base(filepath.Dir(local)))
			for _, p := range driver.ReadCatalogue(local) {
				if isHuaweis(p.Name()) { // Any other part of an address may be a secret.
					names = append(names, p.Name())
				}
			}
		}
		switch {
		case len(versions) == 0:
			return refuted("the image has no NPU/VERSION/config.json")
		case len(names) == 0:
			return refuted("no https URL names a package of Huawei's in the files of " + list(versions))
		}
		return confirmed(fmt.Sprintf("%s; %s, such as %s", list(versions), words.Count(len(names), "package"), names[0]))
	})
}

func mindIOWheels(m *machine) Finding {
	return m.inContainers(m.setupPods("mindio"), "no MindIO pod runs here", func(c container) Finding {
		pod := mindio.Settings{Product: mindio.Products["acp"], Version: host.FlagValue(c.Args(), "--version")}
		if slices.Contains(c.Args(), "tft") {
			pod.Product = mindio.Products["tft"]
		}
		wheels := slices.DeleteFunc(baseNames(c.payload()), func(name string) bool { return path.Ext(name) != ".whl" })
		if i := slices.IndexFunc(wheels, pod.Wants); i >= 0 {
			return confirmed("the image has " + wheels[i])
		}
		return refuted(fmt.Sprintf("no %s wheel among [%s]", strings.TrimSpace(pod.Word+" "+pod.Version), list(wheels)))
	})
}

// deviceUsers returns the running programs of those components, which use the driver.
func (m *machine) deviceUsers(components ...catalog.Name) []host.Process {
	var names []string
	for _, component := range catalog.All() {
		if slices.Contains(components, component.Name) {
			names = append(names, component.Processes...)
		}
	}
	return m.ProcessesNamed(rootUser, names...)
}

func libraryPath(m *machine) Finding {
	programs := m.deviceUsers(catalog.DevicePlugin, catalog.NodeD, catalog.Exporter)
	return m.inContainers(programs, "none of the three runs here", func(c container) Finding {
		if dir := driver.LibraryDir(c.files, filepath.SplitList(c.Getenv("LD_LIBRARY_PATH"))); dir != "" {
			return confirmed(c.Name() + " finds it in " + dir)
		}
		return refuted("no directory on the path of " + c.Name() + " has it")
	})
}

func imageShell(m *machine) Finding {
	return m.inContainers(m.deviceUsers(catalog.NodeD, catalog.Exporter), "neither runs here", func(c container) Finding {
		if !c.files.Exists("/bin/sh") || c.files.Find("sleep", host.SearchPath) == "" {
			return refuted("the image of " + c.Name() + " lacks one of them")
		}
		return confirmed("the image of " + c.Name() + " has both")
	})
}

func imageChown(m *machine) Finding {
	programs := m.ProcessesNamed(mindClusterUser, "clusterd", "resilience-controller")
	return m.inContainers(programs, "neither runs here", func(c container) Finding {
		if c.files.Find("chown", host.SearchPath) == "" {
			return refuted("the image of " + c.Name() + " lacks it")
		}
		return confirmed("the image of " + c.Name() + " has it")
	})
}

// pluginName goes by how Volcano names a plugin: after its file.
func pluginName(m *machine) Finding {
	return m.inContainers(m.ProcessesNamed(mindClusterUser, "vc-scheduler"), "the scheduler does not run here", func(c container) Finding {
		fromDir := func(flag string) string {
			value := host.FlagValue(c.Args(), flag)
			if path.IsAbs(value) {
				return value
			}
			return path.Join("/", c.Dir(), value)
		}
		configured := strings.Fields(c.files.Text(fromDir("--scheduler-conf")))
		if len(configured) == 0 {
			return notSettled("the scheduler's configuration cannot be read")
		}
		plugins := baseNames(c.files.Glob(path.Join(fromDir("--plugins-dir"), "*.so")))
		for _, plugin := range plugins {
			if slices.Contains(configured, strings.TrimSuffix(plugin, ".so")) {
				return confirmed("the configuration names " + plugin)
			}
		}
		return refuted(fmt.Sprintf("the configuration names none of [%s]", list(plugins)))
	})
}
