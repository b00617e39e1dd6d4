package settings

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

func compareEnv(pair Pair) []Difference {
	sameCommandLine := slices.Equal(commandLine(pair.Live), commandLine(pair.Rendered))
	var differences []Difference
	for _, d := range lostIn(Env, pair, variables) {
		searchPath, extendsPath := strings.CutPrefix(d.Name, catalog.SearchPathPrefix)
		switch {
		case strings.HasPrefix(d.Name, ascend.LogVariablePrefix) && !sameCommandLine:
			continue // Only a command line reads these, and its flags are compared with their values filled in.
		case extendsPath:
			d.Kind, d.Name = SearchPath, searchPath
		case d.Name != ascend.DriverVersionVariable:
			d.Was = unshown
		}
		differences = append(differences, d)
	}
	return differences
}

func variables(s *Side) []setting {
	var settings []setting
	for i, variable := range s.Main.Env {
		switch {
		case s.Env(variable.Name) != &s.Main.Env[i]: // A later one of the same name wins.
		case variable.ValueFrom != nil:
			settings = append(settings, setting{variable.Name, asJSON(variable.ValueFrom)})
		default:
			settings = append(settings, setting{variable.Name, variable.Value})
		}
	}
	return settings
}

func compareResources(pair Pair) []Difference {
	was, now := pair.Live.Main.Resources, pair.Rendered.Main.Resources
	differences := slices.Concat(compareAmounts(Request, was.Requests, now.Requests), compareAmounts(Limit, was.Limits, now.Limits))
	for _, limit := range amounts(now.Limits) {
		if _, had := was.Limits[corev1.ResourceName(limit.name)]; !had {
			differences = append(differences, Difference{Kind: Limit, Name: limit.name, Now: limit.text, Verdict: Added})
		}
	}
	return differences
}

func compareAmounts(kind Kind, was, now corev1.ResourceList) []Difference {
	return slices.DeleteFunc(lost(kind, amounts(was), amounts(now)), func(d Difference) bool {
		amount, has := now[corev1.ResourceName(d.Name)]
		return has && amount.Equal(was[corev1.ResourceName(d.Name)])
	})
}

func amounts(list corev1.ResourceList) []setting {
	texts := map[string]string{}
	for name, amount := range list {
		texts[string(name)] = amount.String()
	}
	return fromMap(texts)
}

// compareMounts goes by what the program finds at each path, whatever the volumes are called.
func compareMounts(pair Pair) []Difference {
	if pair.replacesSetUp() {
		return nil
	}
	var differences []Difference
	for _, mount := range pair.Live.Main.VolumeMounts {
		was, now := describeAt(pair.Live, mount.MountPath), describeAt(pair.Rendered, mount.MountPath)
		if was != now && !mountsPoolsCopy(pair, mount.MountPath) {
			differences = append(differences, Difference{Kind: Mount, Name: mount.MountPath, Was: was, Now: now})
		}
	}
	return differences
}

// mountsPoolsCopy says whether an earlier workload has the files of a ConfigMap at a path, under their keys,
// and the rendered one has all of that ConfigMap there, or of its pool's copy. compareConfig compares the files.
func mountsPoolsCopy(pair Pair, path string) bool {
	was, now := configMapAt(pair.Live, path), configMapAt(pair.Rendered, path)
	if pair.Live.IsOurs() || pair.Rendered.Pool() == "" || was == nil || now == nil {
		return false
	}
	renamesFile := slices.ContainsFunc(was.Items, func(item corev1.KeyToPath) bool { return item.Key != item.Path })
	sameName := now.Name == was.Name || now.Name == was.Name+"-"+pair.Rendered.Pool()
	return sameName && !renamesFile && len(now.Items) == 0
}

// configMapAt returns the ConfigMap that is mounted as the directory at a path, or nil.
func configMapAt(s *Side, path string) *corev1.ConfigMapVolumeSource {
	mount, rest := s.MountOf(path)
	if mount == nil || cmp.Or(rest, mount.SubPath, mount.SubPathExpr) != "" || s.Volume(mount.Name) == nil {
		return nil
	}
	return s.Volume(mount.Name).ConfigMap
}

func describeAt(s *Side, path string) string {
	mount, rest := s.MountOf(path)
	if mount == nil || s.Volume(mount.Name) == nil {
		return ""
	}
	var parts []string
	if onHost := s.HostPath(path); onHost != "" {
		parts = append(parts, "the host's "+cleanPath(onHost))
	} else {
		source := s.Volume(mount.Name).VolumeSource.DeepCopy()
		if source.ConfigMap != nil {
			source.ConfigMap.DefaultMode = nil
		}
		parts = append(parts, asJSON(source), cmp.Or(mount.SubPath, mount.SubPathExpr), rest)
	}
	if mount.ReadOnly {
		parts = append(parts, "read-only")
	}
	if propagation := mount.MountPropagation; propagation != nil && *propagation != corev1.MountPropagationNone {
		parts = append(parts, string(*propagation))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// comparedFields are the fields of a container that have a comparison of their own.
var comparedFields = []string{
	"name", "image", "imagePullPolicy", "command", "args", "env", "resources", "volumeMounts",
	"livenessProbe", "readinessProbe", "securityContext", "ports",
}

func compareContainer(pair Pair) []Difference {
	if pair.replacesSetUp() {
		return lostIn(ContainerField, pair, func(s *Side) []setting {
			return otherFields(corev1.Container{EnvFrom: s.Main.EnvFrom}, comparedFields...)
		})
	}
	return slices.Concat(
		lostIn(LivenessProbe, pair, func(s *Side) []setting { return optional("", s.Main.LivenessProbe) }),
		lostIn(ReadinessProbe, pair, func(s *Side) []setting { return optional("", s.Main.ReadinessProbe) }),
		lostIn(ContainerField, pair, func(s *Side) []setting { return otherFields(s.Main, comparedFields...) }),
		lostIn(ContainerField, pair, hostPorts),
		judged(Replaced, lostIn(Security, pair, privileges)),
	)
}

// hostPorts returns the ports if one of them is opened on the host. Otherwise they only describe the flags.
func hostPorts(s *Side) []setting {
	if s.Pod.HostNetwork || !slices.ContainsFunc(s.Main.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 }) {
		return nil
	}
	return []setting{{"ports", asJSON(s.Main.Ports)}}
}

// privileges returns who the program runs as, and what it may do beyond the ordinary.
func privileges(s *Side) []setting {
	pod, own := cmp.Or(s.Pod.SecurityContext, &corev1.PodSecurityContext{}), cmp.Or(s.Main.SecurityContext, &corev1.SecurityContext{})
	settings := slices.Concat(
		optional("runAsUser", cmp.Or(own.RunAsUser, pod.RunAsUser)),
		optional("runAsGroup", cmp.Or(own.RunAsGroup, pod.RunAsGroup)),
		optional("seLinuxOptions", cmp.Or(own.SELinuxOptions, pod.SELinuxOptions)),
		optional("privileged", own.Privileged != nil && *own.Privileged),
	)
	if own.Capabilities != nil && len(own.Capabilities.Add) > 0 {
		settings = append(settings, setting{"capabilities", asJSON(own.Capabilities.Add)})
	}
	return settings
}

func compareOtherContainers(pair Pair) []Difference {
	differences := hidden(lostIn(Sidecar, pair, func(s *Side) []setting { return containers(s.Pod.Containers, s.Main) }))
	inits := lostIn(InitContainer, pair, func(s *Side) []setting { return containers(s.Pod.InitContainers, nil) })
	for _, d := range hidden(inits) {
		// The vendors' own prepare the log directory, which the rendered pods see to.
		image := stack.ImageName(pair.Live.Container(d.Name).Image)
		if pair.replacesSetUp() || image == "busybox" || image == stack.ImageName(pair.Live.Main.Image) {
			d.Verdict = Replaced
		}
		differences = append(differences, d)
	}
	return differences
}

// containers leaves out the names of volumes, which may have to differ in another pod.
func containers(list []corev1.Container, except *corev1.Container) []setting {
	var settings []setting
	for i := range list {
		if &list[i] == except {
			continue
		}
		c := list[i].DeepCopy()
		for j := range c.VolumeMounts {
			c.VolumeMounts[j].Name = ""
		}
		settings = append(settings, setting{c.Name, asJSON(c)})
	}
	return settings
}
