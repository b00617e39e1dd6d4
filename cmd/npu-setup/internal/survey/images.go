package survey

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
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

// installers returns the main processes of our pods that run that command of npu-setup.
func (m *machine) installers(command string) []host.Process {
	return slices.DeleteFunc(m.ProcessesNamed(root, "npu-setup"), func(p host.Process) bool {
		args := p.Args()
		return len(args) < 3 || args[1] != command || flagValue(args, "--payload") == ""
	})
}

// payload lists the local paths of what an installer has from its image.
func (c container) payload() []string { return filesIn(c.files, flagValue(c.Args(), "--payload")) }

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
	return m.inContainers(m.installers("runtime"), "the runtime's pod does not run here", func(c container) Finding {
		names := baseNames(c.payload())
		lacks := slices.DeleteFunc([]string{"ascend-docker-runtime", "ascend-docker-hook", "ascend-docker-cli", "base.list"},
			func(name string) bool { return slices.Contains(names, name) })
		if len(lacks) > 0 && !slices.ContainsFunc(names, runtimeArchiveName.MatchString) {
			return refuted("the image has no archive, and no " + list(lacks))
		}
		return confirmed("the image has " + list(names))
	})
}

var quotedURL = regexp.MustCompile(`"(https:[^"]+)"`)

func driverCatalogue(m *machine) Finding {
	return m.inContainers(m.installers("driver"), "the driver's pod does not run here", func(c container) Finding {
		var versions, names []string
		for _, local := range c.payload() {
			if filepath.Base(local) != "config.json" {
				continue
			}
			versions = append(versions, filepath.Base(filepath.Dir(local)))
			text, _ := os.ReadFile(local) // One that cannot be read has no URLs.
			for _, match := range quotedURL.FindAllSubmatch(bytes.ReplaceAll(text, []byte(`\/`), []byte("/")), -1) {
				// Any other part of an address may be a secret.
				if address, err := url.Parse(string(match[1])); err == nil && hasPackagePrefix(path.Base(address.Path)) {
					names = append(names, path.Base(address.Path))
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
	return m.inContainers(m.installers("mindio"), "no MindIO pod runs here", func(c container) Finding {
		word, version := "acp", flagValue(c.Args(), "--version")
		if slices.Contains(c.Args(), "tft") {
			word = "ttp"
		}
		// A wheel spells 7.2.RC1 as 7.2rc1.
		spelled := strings.NewReplacer(".rc", "rc", "v", "").Replace(strings.ToLower(version))
		fits := regexp.MustCompile(`(?i)^[^-]*` + word + `[^-]*-`)
		wheels := slices.DeleteFunc(baseNames(c.payload()), func(name string) bool { return path.Ext(name) != ".whl" })
		for _, wheel := range wheels {
			if fits.MatchString(wheel) && hasVersion(wheel, spelled) {
				return confirmed("the image has " + wheel)
			}
		}
		return refuted(fmt.Sprintf("no %s wheel among [%s]", strings.TrimSpace(word+" "+version), list(wheels)))
	})
}

// hasVersion reads a wheel's name: DISTRIBUTION-VERSION-TAGS.whl. Every wheel has the version "".
func hasVersion(wheel, version string) bool {
	return version == "" || strings.Contains(strings.ToLower(wheel), "-"+version+"-")
}

// deviceUsers returns the running programs of those components, which use the driver.
func (m *machine) deviceUsers(components ...catalog.Name) []host.Process {
	var names []string
	for _, component := range catalog.All() {
		if slices.Contains(components, component.Name) {
			names = append(names, component.Processes...)
		}
	}
	return m.ProcessesNamed(root, names...)
}

func libraryPath(m *machine) Finding {
	programs := m.deviceUsers(catalog.DevicePlugin, catalog.NodeD, catalog.Exporter)
	return m.inContainers(programs, "none of the three runs here", func(c container) Finding {
		if dir := dirWithLibrary(c.files, filepath.SplitList(c.Getenv("LD_LIBRARY_PATH"))); dir != "" {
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
	// The kernel cuts the second name short.
	programs := m.ProcessesNamed(mindCluster, "clusterd", "resilience-cont")
	return m.inContainers(programs, "neither runs here", func(c container) Finding {
		if c.files.Find("chown", host.SearchPath) == "" {
			return refuted("the image of " + c.Name() + " lacks it")
		}
		return confirmed("the image of " + c.Name() + " has it")
	})
}

// pluginName goes by how Volcano names a plugin: after its file.
func pluginName(m *machine) Finding {
	return m.inContainers(m.ProcessesNamed(mindCluster, "vc-scheduler"), "the scheduler does not run here", func(c container) Finding {
		fromDir := func(flag string) string {
			value := flagValue(c.Args(), flag)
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
