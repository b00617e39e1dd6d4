package survey

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// This file checks the container engine, by its processes and files. It opens no socket.

const noDistribution = "no k3s, RKE2, k0s or MicroK8s runs a containerd here"

// distribution is a Kubernetes distribution that brings a containerd of its own.
type distribution struct {
	name string
	// program matches the path of that containerd.
	program *regexp.Regexp
	units   []string
	socket  string
}

var distributions = []distribution{
	{"k3s", regexp.MustCompile(`/k3s$|/k3s/data/`), []string{"k3s", "k3s-agent"}, crisocket.K3s},
	{"RKE2", regexp.MustCompile(`/rke2/data/`), []string{"rke2-server", "rke2-agent"}, crisocket.K3s},
	{"k0s", regexp.MustCompile(`/k0s/bin/`), []string{"k0sworker", "k0scontroller"}, crisocket.K0s},
	{"MicroK8s", regexp.MustCompile(`^/snap/microk8s/`), []string{"snap.microk8s.daemon-containerd"}, crisocket.MicroK8s},
}

// daemon is a distribution's running containerd.
type daemon struct {
	distribution
	process host.Process
	path    string
}

func (m *machine) daemons() (found []daemon) {
	for _, process := range m.services("containerd") {
		_, program, _ := m.Process(process.ID()) // One that has ended has no program.
		for _, d := range distributions {
			if d.program.MatchString(program) {
				found = append(found, daemon{d, process, program})
			}
		}
	}
	return found
}

// ancestry lists a process and its ancestors, short of the first process.
func (m *machine) ancestry(process host.Process) []int {
	line := []int{process.ID()}
	for parent := process.Parent(); parent > 1 && !slices.Contains(line, parent); parent = process.Parent() {
		line = append(line, parent)
		var err error
		if process, _, err = m.Process(parent); err != nil {
			break
		}
	}
	return line
}

var (
	mainPID  = regexp.MustCompile(`(?m)^MainPID=(\d+)$`)
	killMode = regexp.MustCompile(`(?m)^KillMode=([a-z-]+)$`)
)

func distributionUnit(m *machine) Finding {
	var findings []Finding
	for _, d := range m.daemons() {
		findings = append(findings, m.unitOf(d))
	}
	return overall(findings, noDistribution)
}

func (m *machine) unitOf(d daemon) Finding {
	ancestry := m.ancestry(d.process)
	for _, unit := range d.units {
		properties, err := m.output("systemctl", "show", "--property=MainPID,KillMode", unit+".service")
		if err != nil {
			return notSettled(err.Error())
		}
		pid, _ := strconv.Atoi(firstGroup(mainPID, properties))
		depth, mode := slices.Index(ancestry, pid), firstGroup(killMode, properties)
		if depth < 0 {
			continue
		}
		seen := fmt.Sprintf("%s.service has KillMode=%s, and containerd at depth %d", unit, mode, depth)
		if mode != "process" && mode != "none" {
			return refuted(seen)
		}
		return confirmed(seen)
	}
	return refuted("the containerd of " + d.name + " descends from none of " + list(d.units))
}

var engineVersion = regexp.MustCompile(`^containerd (v?\d[\w.+~-]*) `)

// editTaken goes by the record: npu-setup confirms an edit with the running engine, or rolls it back.
func (m *machine) editTaken(engine string) Finding {
	entry := m.step(catalog.OCIRuntime)
	edited := slices.ContainsFunc(entry.Changes, func(change string) bool { return strings.HasPrefix(change, "edited ") })
	switch {
	case entry.Rejected != nil:
		return refuted("npu-setup's change to " + engine + " has failed, and is held back")
	case entry.State == node.StepReady && edited:
		return confirmed(strings.TrimSpace(engine+" "+firstGroup(engineVersion, entry.Message)) + " has taken npu-setup's edit")
	case entry.State == "":
		return notSettled("npu-setup has not set up the runtime here")
	}
	return notSettled(fmt.Sprintf("the runtime's step is %s, with no edit confirmed or rolled back", entry.State))
}

func containerdEdit(m *machine) Finding {
	if daemons := m.daemons(); len(daemons) > 0 {
		return notSettled("this containerd belongs to " + daemons[0].name)
	}
	return m.editTaken("containerd")
}

func distributionTemplate(m *machine) Finding {
	daemons := m.daemons()
	if len(daemons) == 0 {
		return notSettled(noDistribution)
	}
	return m.editTaken("the containerd of " + daemons[0].name)
}

var rancherVersion = regexp.MustCompile(`version (v\d+\.\d+\.\d+\+(?:k3s|rke2r)\d+)`)

func distributionVersion(m *machine) Finding {
	var findings []Finding
	for _, d := range m.daemons() {
		if d.name != "k3s" && d.name != "RKE2" {
			continue
		}
		_, parent, _ := m.Process(d.process.Parent()) // One that has ended has no program.
		if !strings.HasPrefix(path.Base(parent), strings.ToLower(d.name)) {
			findings = append(findings, refuted(fmt.Sprintf("the containerd of %s was started by %q", d.name, parent)))
			continue
		}
		output, err := m.output(parent, "--version")
		switch version := firstGroup(rancherVersion, output); {
		case err != nil:
			findings = append(findings, notSettled(err.Error()))
		case version == "":
			findings = append(findings, refuted(parent+" prints no such version"))
		default:
			findings = append(findings, confirmed(version))
		}
	}
	return overall(findings, "no k3s or RKE2 runs a containerd here")
}

// shims returns containerd's shims for runc. Only the command line tells them from other shims.
func (m *machine) shims() []host.Process {
	return slices.DeleteFunc(m.services("containerd-shim"), func(p host.Process) bool {
		args := p.Args()
		return len(args) == 0 || path.Base(args[0]) != "containerd-shim-runc-v2"
	})
}

// k3sRunc reads the PATH that containerd has handed to its shims.
func k3sRunc(m *machine) Finding {
	var findings []Finding
	for _, d := range m.daemons() {
		if d.name != "k3s" || d.process.Getenv("PATH") != "" {
			continue
		}
		assumed := m.Find("runc", path.Dir(d.path)+":"+host.SearchPath)
		for _, shim := range m.shims() {
			// One that outlived an upgrade of k3s, or that is another engine's, has another PATH.
			if _, program, _ := m.Process(shim.ID()); path.Dir(program) != path.Dir(d.path) {
				continue
			}
			if used := m.Find("runc", shim.Getenv("PATH")); m.Real(used) == m.Real(assumed) && used != "" {
				findings = append(findings, confirmed("its shims find "+used))
			} else {
				findings = append(findings, refuted(fmt.Sprintf("its shims find %q, and we check %q", used, assumed)))
			}
		}
	}
	return overall(findings, "no k3s runs a container here with that environment wiped")
}

// shimNote looks in the bundle of each shim's first container, which is the shim's working directory.
func shimNote(m *machine) Finding {
	var findings []Finding
	for _, shim := range m.shims() {
		bundle := shim.Dir()
		switch {
		case !m.Exists(path.Join(bundle, "init.pid")): // The container is not there yet, or not any more.
		case m.Exists(path.Join(bundle, "runtime")):
			findings = append(findings, confirmed("the bundles in "+path.Dir(bundle)+" have it"))
		default:
			findings = append(findings, refuted("a bundle in "+path.Dir(bundle)+" lacks it"))
		}
	}
	return overall(findings, "no container runs under containerd")
}

func stockSockets(m *machine) Finding {
	var findings []Finding
	for _, d := range m.daemons() {
		findings = append(findings, allExist(m.Host, d.socket))
	}
	if len(m.services("crio")) > 0 {
		findings = append(findings, allExist(m.Host, crisocket.CRIO))
	}
	if m.OSRelease("ID") == "talos" {
		findings = append(findings, allExist(m.Host, crisocket.Containerd))
	}
	return overall(findings, "none of these runs here")
}

func dockerContainerd(m *machine) Finding {
	var findings []Finding
	for _, docker := range m.services("dockerd") {
		socket := crisocket.Path(host.FlagValue(docker.Args(), "--containerd"))
		switch {
		case socket != "" && m.Real(socket) == m.Real(crisocket.Containerd):
			findings = append(findings, confirmed("dockerd is given that socket"))
		case socket != "":
			findings = append(findings, refuted("dockerd is given "+socket))
		case m.Exists("/run/docker/containerd/containerd.sock"):
			findings = append(findings, refuted("dockerd has started a containerd of its own, in /run/docker/containerd"))
		default:
			findings = append(findings, notSettled("dockerd is given no socket on its command line"))
		}
	}
	return overall(findings, "Docker does not run here")
}
