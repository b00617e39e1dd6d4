package workload

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
)

// This file writes the examples for the pools of vNPU and of DRA.

// claimEntry is what an example's pod calls its claim.
const claimEntry = "npu"

func (s Stack) planOtherPlugin(e Example, n nodes) (*plan, error) {
	p := &plan{Example: e, stack: s, nodes: n, resource: ascend.VNPUNumber, volcano: n.offer == VNPUs}
	if n.offer == Claims {
		p.resource = p.class().Name(s.draDriver())
	}
	switch {
	case n.offer == VNPUs && !s.Volcano, n.offer == VNPUs && !s.mayBookVNPUs():
		return nil, fmt.Errorf("no workload can run on pool %q: only Volcano's flavor vnpu books its vNPUs", n.Name)
	case n.offer == VNPUs && e.Kind == AscendJob:
		return nil, fmt.Errorf("the trainer does not know the vNPUs of pool %q; it takes a Pod, a Deployment or a Volcano Job", n.Name)
	case n.offer == Claims && e.Kind.HasOwnGroup():
		return nil, fmt.Errorf("in pool %q Kubernetes' own scheduler allocates the claims, not Volcano; it takes a Pod or a Deployment", n.Name)
	case n.offer == Claims && !slices.Contains(s.DeviceClasses, p.resource):
		return nil, fmt.Errorf("the stack has no DeviceClass %s for a claim on pool %q; write `deviceClasses: {}` in dra", p.resource, n.Name)
	case n.offer == Claims && p.class().Mode != ascend.ModeFull && !n.CutsCards:
		return nil, fmt.Errorf("pool %q selects nodes that are labelled for vNPUs, and lacks dra.softVNPU", n.Name)
	}
	return p, nil
}

// class goes by the labels that the pool selects, from which the plugin takes its cards' mode.
func (p *plan) class() ascend.DeviceClass {
	first := func(key, byDefault string) string { return append(slices.Clip(p.nodes.values(key)), byDefault)[0] }
	mode, policy := first(ascend.LabelDRAMode, ascend.ModeFull), first(ascend.LabelDRAPolicy, ascend.ShareElastic)
	for _, class := range ascend.DeviceClasses() {
		policyFits := class.Policy == "" || class.Policy == policy
		if class.Mode == mode && policyFits {
			return class
		}
	}
	return ascend.DeviceClasses()[0]
}

// claimTemplate is the document that comes before an example's workload. It is empty outside DRA.
func (p *plan) claimTemplate() ([]byte, error) {
	if p.nodes.offer != Claims {
		return nil, nil
	}
	capacity, why := p.capacity()
	mode := fmt.Sprintf("The cards in the mode %s. A node's label %s sets that, or the policy's profileConfig.",
		p.class().Mode, ascend.LabelDRAMode)
	exactly := mapping(
		entry{"deviceClassName", text(p.resource), mode},
		entry{"count", number(p.Cards), ""},
		entry{"capacity", mapping(entry{"requests", mapping(capacity...), ""}), why},
	)
	request := mapping(entry{"name", text(claimEntry), ""}, entry{"exactly", exactly, ""})
	claim := mapping(entry{"devices", mapping(entry{"requests", list(request), ""}), ""})
	document, err := object(ClaimAPIVersion, string(ResourceClaimTemplate), p.metadata(nil, nil), mapping(entry{"spec", claim, ""})).text()
	return append(document, "---\n"...), err
}

func (p *plan) capacity() (requests []entry, why string) {
	const gate = " It needs the feature gate DRAConsumableCapacity."
	switch p.class().Mode {
	case ascend.ModeSoft:
		return []entry{{ascend.SoftCores, number(50), ""}, {ascend.SoftMemory, text("4Gi"), ""}}, "A percentage of a card, and its memory." + gate
	case ascend.ModeHard:
		smallest := 5
		if p.nodes.chip == ascend.Chip310P {
			smallest = 1
		}
		return []entry{{ascend.HardCores, number(smallest), ""}, {ascend.HardCPUs, number(1), ""}}, "These must match a template." + gate
	}
	return nil, ""
}

// needsRuntime is false for the claims that the engine serves through CDI alone.
func (p *plan) needsRuntime() bool {
	return p.nodes.offer != Claims || p.class().Mode == ascend.ModeHard
}

func (p *plan) driverFiles() []hostFile {
	const tool = "/usr/local/bin/npu-smi"
	return []hostFile{
		{"driver", path.Clean(cmp.Or(p.Pool.DriverPath, ascend.DriverDir)), ascend.DriverDir, corev1.HostPathDirectory},
		{"npu-smi", tool, tool, corev1.HostPathFile},
	}
}

// claimInPod holds what a pod's spec gains under DRA.
func (p *plan) claimInPod() []entry {
	if p.nodes.offer != Claims {
		return nil
	}
	claim := mapping(entry{"name", text(claimEntry), ""}, entry{"resourceClaimTemplateName", text(p.Name), ""})
	return []entry{
		{"resourceClaims", list(claim), "Each pod gets a claim of its own, which Kubernetes' own scheduler allocates."},
		{"volumes", volumesOf(p.driverFiles()), "The DRA plugin gives a container its cards, but not the driver's files."},
	}
}

// cardsInContainer holds how a container asks for its cards under vNPU or DRA.
func (p *plan) cardsInContainer() []entry {
	if p.nodes.offer == VNPUs {
		return []entry{p.vnpuResources()}
	}
	var variables []value
	if p.Image == "" {
		const libraries = ascend.DriverDir + "/lib64/driver:" + ascend.DriverDir + "/lib64/common"
		variables = append(variables, mapping(entry{"name", text("LD_LIBRARY_PATH"), ""}, entry{"value", text(libraries), ""}))
	}
	security := mapping()
	if p.class().Mode == ascend.ModeHard {
		security = mapping(entry{"capabilities", mapping(entry{"add", list(text(hardVNPUCapability)), ""}), ""})
	}
	return []entry{
		{"env", list(variables...), "Remove this for an image with CANN, which sets its own."},
		{"resources", mapping(entry{"claims", list(mapping(entry{"name", text(claimEntry), ""})), ""}), ""},
		{"securityContext", security, "The driver's guide asks this for a hard vNPU."},
		{"volumeMounts", mountsOf(p.driverFiles()), ""},
	}
}

func (p *plan) vnpuResources() entry {
	amounts := []entry{{ascend.VNPUNumber, number(p.Cards), ""}}
	why := "Above 1, the number counts whole cards."
	if p.Cards == 1 {
		amounts = append(amounts, entry{ascend.VNPUCores, number(50), ""}, entry{ascend.VNPUMemory, number(4), ""})
		why = "One soft vNPU, with a percentage of a card and GiB of its memory. On a hard node, annotate the pod " +
			vnpuModeAnnotation + ": hard."
	}
	return entry{"resources", mapping(entry{"requests", mapping(amounts...), ""}, entry{"limits", mapping(amounts...), ""}), why}
}
