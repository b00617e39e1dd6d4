package component

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// check looks at how the components fit together.
func (s *Stack) check() {
	s.checkSelectors()
	s.checkReleases()
	s.checkDrivers()
	s.checkKubernetes()
	s.checkDependencies()
	s.checkAgent()
	s.checkUnused()
}

// releaseUse is an image whose tag names a release.
type releaseUse struct {
	*build
	version release.Version
	at      *field.Path
}

func (s *Stack) checkReleases() {
	var uses []releaseUse
	for _, b := range s.builds {
		if b.name == node.OCIRuntime {
			if version, _ := release.InTag(image.Tag(b.Container(payloadContainer).Image)); version != nil {
				uses = append(uses, releaseUse{b, *version, b.at("initRuntimeImageSpec")})
			}
		} else if b.tagged && b.name != node.RSController {
			uses = append(uses, releaseUse{b, b.release, b.at("imageSpec")})
		}
	}
	if len(uses) == 0 {
		return
	}
	// The odd ones out are those that differ from most.
	count := map[string]int{}
	for _, u := range uses {
		count[u.version.Line()]++
	}
	usual := slices.MaxFunc(uses, func(a, b releaseUse) int { return count[a.version.Line()] - count[b.version.Line()] })
	for _, u := range uses {
		if u.version.Line() != usual.version.Line() {
			s.found.Add(finding.MixedReleases, u.at, "%s is from MindCluster %s, and %s from %s", u.name, u.version, usual.name, usual.version)
		}
	}
	if b := s.shared[node.RSController]; b != nil && !release.HasResilienceController.Has(usual.version) {
		s.found.Add(finding.RetiredComponent, b.at("managed"), "MindCluster retired the resilience controller in 7.3.0, so its %s would run beside %s", b.release, usual.version)
	}
	if scheduler, controllers := s.shared[node.VCScheduler], s.shared[node.VCController]; scheduler != nil && controllers != nil && scheduler.volcano != controllers.volcano {
		s.found.Add(finding.MixedReleases, controllers.at("imageSpec"), "the controllers are Volcano %s, and the scheduler and the CRDs %s", controllers.volcano, scheduler.volcano)
	}
}

// checkDrivers compares each pool's driver and chip with its device plugin's release.
func (s *Stack) checkDrivers() {
	for _, b := range s.builds {
		if b.name != node.DevicePlugin || !b.tagged {
			continue
		}
		known, _ := release.Find(b.release)
		lines := known.Drivers
		if b.pool.Chip == node.ChipA5 {
			lines = append(slices.Clone(lines), release.DriverLineA5)
			if !release.SupportsA5.Has(b.release) {
				s.found.Add(finding.DriverCompatibility, b.within("chip"), "MindCluster %s does not know the A5, which needs 26.0.0", b.release)
			}
		}
		version := pool.DriverVersion(b.spec.Driver)
		if b.spec.Driver.IsManaged() && version != "" && known.Drivers != nil &&
			!slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(version+".", line+".") }) {
			s.found.Add(finding.DriverCompatibility, b.within("driver.version"), "the vendor pairs MindCluster %s with driver %s.x, not %s", b.release, strings.Join(lines, ".x or "), version)
		}
	}
}

func (s *Stack) checkKubernetes() {
	minor, ok := release.KubernetesMinor(s.spec.KubernetesVersion)
	at := field.NewPath("spec", "kubernetesVersion")
	switch {
	case !ok:
	case minor < release.OldestKubernetes:
		s.found.Add(finding.KubernetesCompatibility, at, "the manifests are written for Kubernetes 1.%d and later", release.OldestKubernetes)
	case minor > release.NewestKubernetes:
		s.found.Add(finding.KubernetesCompatibility, at, "MindCluster's table of Kubernetes versions ends at 1.%d", release.NewestKubernetes)
	}
	if b := s.shared[node.VCScheduler]; b != nil {
		if volcano, _ := release.FindVolcano(b.volcano); minor > volcano.NewestKubernetes {
			s.found.Add(finding.KubernetesCompatibility, at, "Volcano %s's table of Kubernetes versions ends at 1.%d", b.volcano.Line(), volcano.NewestKubernetes)
		}
	}
}

var dependencies = []struct {
	of, on    node.Component
	otherwise string
}{
	{node.VCScheduler, node.VCController, "no Volcano job gets pods"},
	{node.VCController, node.VCScheduler, "no Volcano job is scheduled"},
	{node.VCScheduler, node.DevicePlugin, "its NPU plugin knows of no cards"},
	{node.RSController, node.VCScheduler, "there are no Volcano jobs to resize"},
	{node.ClusterD, node.DevicePlugin, "it gets no reports on cards"},
}

func (s *Stack) checkDependencies() {
	external := s.spec.Volcano.Flavor == policy.FlavorExternal
	for _, d := range dependencies {
		if s.has(d.of) && !s.has(d.on) && (!external || d.on != node.VCScheduler) {
			s.found.Add(finding.MissingDependency, field.NewPath("spec", string(d.on), "managed"), "%s is managed and %s is not; without one, %s", d.of, d.on, d.otherwise)
		}
	}
}

func (s *Stack) checkAgent() {
	if s.has(node.Agent) {
		return
	}
	duties := "label each NPU node " + node.LabelPool + "=<its pool, or default>; before MindCluster 26.1.0, also accelerator, accelerator-type and nodeDEnable=on"
	if slices.ContainsFunc(s.builds, func(b *build) bool { return b.name == node.OCIRuntime && b.spec.Host.RuntimeEndpoint == "" }) {
		duties += "; and set host.runtimeEndpoint, which the runtime's installer waits for"
	}
	s.found.Add(finding.AgentUnmanaged, field.NewPath("spec", "agent", "managed"), "without the agent nothing reports readiness or removes the gate taint, and you must %s", duties)
}

// checkUnused reports the fields outside a section's own that nothing rendered reads.
func (s *Stack) checkUnused() {
	unused := func(is bool, why string, path ...string) {
		if is {
			s.found.Add(finding.NoEffect, field.NewPath("spec", path...), "has no effect: %s", why)
		}
	}
	noVolcano := !s.has(node.VCScheduler) && !s.has(node.VCController)
	unused(noVolcano && s.spec.Volcano.RunAsUser != nil, "Volcano is not rendered", "volcano", "runAsUser")
	unused(noVolcano && s.spec.Volcano.RunAsGroup != nil, "Volcano is not rendered", "volcano", "runAsGroup")
	unused(!s.has(node.OCIRuntime) && s.spec.Operator.RuntimeClass != "ascend",
		"no runtime is managed; ociRuntime.existingClass names a class that the cluster has", "operator", "runtimeClass")

	const noInstaller = "only the runtime's installer reads it, and ociRuntime is not managed"
	unused(!s.has(node.OCIRuntime) && s.spec.Host.RuntimeConfig != "", noInstaller, "host", "runtimeConfig")

	inherited := false
	for _, p := range s.pools {
		if p.Host.RuntimeConfig != "" && !p.Spec.OCIRuntime.IsManaged() {
			s.found.Add(finding.NoEffect, p.Path.Child("host", "runtimeConfig"), "has no effect: %s", noInstaller)
		}
		own, used := p.OCIRuntime.ExistingClass != "", !p.Spec.OCIRuntime.IsManaged() && p.Spec.DevicePlugin.IsManaged()
		inherited = inherited || used && !own
		if own && !used {
			s.found.Add(finding.NoEffect, p.Path.Child("ociRuntime", "existingClass"), "has no effect: it is for a managed device plugin on an unmanaged runtime")
		}
	}
	unused(!inherited && s.spec.OCIRuntime.ExistingClass != "", "it is for a managed device plugin on an unmanaged runtime", "ociRuntime", "existingClass")
}
