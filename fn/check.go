package fn

import (
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/kuberules"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// maxRepeated bounds the cluster-wide settings times the pools that repeat them.
const maxRepeated = 16 << 20

// tooLarge refuses, before any work is done, a policy whose output would be huge.
func tooLarge(spec *policy.Spec, found *finding.Collector) bool {
	settings := pool.Inherited(spec)
	settings.DaemonSets, settings.Patches = spec.DaemonSets, spec.Patches
	repeated, _ := json.Marshal(settings)
	if len(repeated)*(len(spec.Pools)+1) <= maxRepeated {
		return false
	}
	found.Add(finding.LimitExceeded, field.NewPath("spec", "pools"),
		"%d KiB of node settings and patches, repeated for %d pools, pass the limit of %d MiB",
		len(repeated)>>10, len(spec.Pools)+1, maxRepeated>>20)
	return true
}

// checkObjects applies the API server's rules to the finished objects. origins gives
// the section or patch to blame for each workload and each patched object.
func checkObjects(objects []object.Object, origins map[object.Object]*field.Path, spec *policy.Spec, found *finding.Collector) {
	minor, _ := release.KubernetesMinor(spec.KubernetesVersion)
	seen := map[kinds.ID]bool{}
	for _, o := range objects {
		id, at := kinds.IDOf(o), origins[o]
		if seen[id] {
			found.Put(finding.New(finding.ObjectConflict, at, "%s would be rendered twice", id).WithFix("Rename the pool, or correct the patch."))
		}
		seen[id] = true
		if at == nil {
			continue
		}
		code := finding.InvalidValue
		if strings.HasPrefix(at.String(), "spec.patches") {
			code = finding.PatchFailed
		}
		for _, err := range kuberules.InForce(kuberules.Object(o), minor) {
			if kuberules.ServerRejects(err) {
				found.Add(code, at, "the API server would reject %s: %v", id, err)
			} else {
				found.Add(code, at, "in %s: %v", id, err)
			}
		}
		if workload, hasPods := kinds.WorkloadOf(o); hasPods {
			const fix = "Set kubernetesVersion to your cluster's if that is newer; otherwise remove the field."
			forVersion, forNewest := kuberules.TooNew(workload.Template, minor, field.NewPath("spec", "template"))
			for _, err := range forVersion {
				found.Put(finding.New(finding.KubernetesCompatibility, at, "in %s: %v", id, err).WithFix(fix))
			}
			for _, err := range forNewest {
				found.Put(finding.New(code, at, "in %s: %v", id, err).WithFix(fix))
			}
		}
	}
}
