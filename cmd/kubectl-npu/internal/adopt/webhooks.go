package adopt

import (
	"context"
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// refuseStrayWebhooks blocks while an old configuration would go on calling Volcano's webhook once that is
// ours. It would not trust the new certificate, and Volcano's own fail closed: those for pods would stop every new pod.
func (a *adopter) refuseStrayWebhooks(ctx context.Context) error {
	if !slices.ContainsFunc(a.wanted, func(w stack.Workload) bool { return w.Component() == catalog.VolcanoAdmission }) {
		return nil
	}
	configurations, err := stack.VolcanoWebhooks(ctx, a.client)
	var commands []string
	for _, configuration := range configurations {
		// live has the cluster's copy of whatever is rendered.
		if id := configuration.ID; a.live[id] == nil {
			commands = append(commands, "kubectl delete "+id.Kind+" "+id.Name)
		}
	}
	a.plan.Blockers.AddList("These configurations call Volcano's webhook, and the rendered one does not serve them, "+
		"so they would refuse what they match. Delete them, once nothing would put them back:", commands)
	return err
}

// volcanoWebhooksFirst puts the configurations of Volcano's webhook before its server. They then fail open by the time
// that the old server stops, and no later write removes the certificate that the new one puts there.
func volcanoWebhooksFirst(objects []*kube.Object) []*kube.Object {
	var first, rest []*kube.Object
	for _, object := range objects {
		if kinds.IsWebhook(kinds.IDOf(object).GroupKind()) && stack.ComponentOf(object) == catalog.VolcanoAdmission {
			first = append(first, object)
		} else {
			rest = append(rest, object)
		}
	}
	return append(first, rest...)
}
