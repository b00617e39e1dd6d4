package export

import (
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/fn/node"
)

// fitConfig writes the keys of a ConfigMap into its section's config. The default pool's go cluster-wide: an
// earlier stack has that one ConfigMap for all its nodes.
func (e *exporter) fitConfig() {
	for _, inPools := range []bool{false, true} {
		var edits []edit
		for _, d := range e.pending(settings.ConfigKey) {
			pool := unless(d.Pool, node.DefaultPool)
			if hasField(string(d.Component)+".config") && inPools == (pool != clusterWide) {
				edits = append(edits, edit{subjectOf(d), func(at *draft) {
					put(fieldOf[map[string]string](scope{at, pool}, d.Component, "config"), d.Name, d.Value)
				}})
			}
		}
		e.keep(edits...)
	}
}
