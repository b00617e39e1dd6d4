package export

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

func (e *exporter) poolEdits() []edit {
	pools := e.configuredPools()
	if !e.ours {
		pools = e.derivedPools()
	}
	var edits []edit
	for _, pool := range pools {
		if !reflect.DeepEqual(pool, policy.Pool{Name: node.DefaultPool}) {
			edits = append(edits, edit{"pool " + pool.Name, func(d *draft) { *d.pool(pool.Name) = pool }})
		}
	}
	return edits
}

// configuredPools reads our own stack's from the agent's configuration.
func (e *exporter) configuredPools() []policy.Pool {
	var pools []policy.Pool
	for _, name := range e.PoolNames() {
		pool := policy.Pool{Name: name}
		pool.AllowEmpty = slices.ContainsFunc(e.live, func(w stack.Workload) bool {
			return w.Pool() == name && w.GetAnnotations()[node.AnnotationAllowEmpty] == "true"
		})
		pool.Sharing = e.sharingOf(name)
		switch configured := e.Pool(name); {
		case configured != nil:
			configure(&pool, configured)
		case name != node.DefaultPool:
			// Without the agent, it is the user who puts nodes in pools.
			pool.NodeSelector = map[string]string{"npu.example.com/pool": name}
			e.note(fmt.Sprintf("No agent runs, so the cluster does not say how pool %s selects its nodes. Its nodeSelector is made up.", name))
		}
		pools = append(pools, pool)
	}
	return pools
}

// sharingOf reads a pool's section sharing from the pod that prepares its hosts. It is the zero value if there is none.
func (e *exporter) sharingOf(pool string) (section policy.Sharing) {
	installer := e.in(pool, catalog.Sharing)
	if installer == nil {
		return section
	}
	layout, err := sharing.Parse(installer.Flag("layout"))
	if err != nil {
		e.refused["the sharing of pool "+pool] = err.Error()
		return section
	}
	section.Mode = string(layout.Mode)
	if layout.Count > 0 {
		section.Count = new(int32(layout.Count))
	}
	for _, cut := range layout.Slices {
		written := policy.Slices{Template: cut.Template}
		if cut.Count > 1 {
			written.Count = new(int32(cut.Count))
		}
		for _, chip := range cut.Chips {
			written.Chips = append(written.Chips, int32(chip))
		}
		section.Slices = append(section.Slices, written)
	}
	return section
}

// hasWorkloadSection is false for a component whose pods no section of the policy shapes.
func hasWorkloadSection(name node.Component) bool {
	component, _ := catalog.Find(name)
	return !component.OnlyInPools
}

func configure(pool *policy.Pool, configured *node.Pool) {
	pool.Chip, pool.AcceleratorType = configured.Chip, configured.AcceleratorType
	pool.Taints, pool.StartupTaints = configured.Taints, configured.StartupTaints
	pool.Network.Required = configured.Settings.NetworkRequired
	if configured.Settings.Disabled {
		pool.Enabled = new(false)
	}
	if configured.Devices > 0 {
		pool.Devices = new(int32(configured.Devices))
	}
	for _, requirement := range configured.Requirements {
		require(pool, requirement)
	}
}

// require adds a requirement to a pool, as a node selector if it can be one.
func require(pool *policy.Pool, r corev1.NodeSelectorRequirement) {
	_, taken := pool.NodeSelector[r.Key]
	if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 && !taken {
		pool.NodeSelector = maps.Clone(pool.NodeSelector)
		put(&pool.NodeSelector, r.Key, r.Values[0])
	} else {
		pool.Requirements = append(slices.Clone(pool.Requirements), r)
	}
}
