package agent

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// duty is one thing that the agent does. It makes no write where nothing changed.
type duty struct {
	name string
	// on is nil for a duty that is always on.
	on func(node.Config) bool
	// needs are its permissions: verb, resource and, if it has one, namespace.
	needs func(node.Config) []string
	do    func(*pass, context.Context) error
}

// duties run in order: the condition is written before the taint that follows from it.
var duties = []duty{
	{name: "describe", do: (*pass).describe, needs: always("list nodes", "watch nodes", "patch nodes", "list pods", "watch pods")},
	{name: "condition", do: (*pass).writeCondition, needs: always(
		"patch nodes/status", "list configmaps in "+ascend.DeviceInfo.Namespace, "watch configmaps in "+ascend.DeviceInfo.Namespace,
	)},
	{name: "initialize", do: (*pass).initialize, needs: always("patch nodes")},
	{name: "release", do: (*pass).releaseOldGate, needs: always("patch nodes")},
	{name: "gate", do: (*pass).gate, needs: always("patch nodes"), on: func(c node.Config) bool { return c.Gate != node.GateNone }},
	{name: "inject", do: (*pass).injectEndpoint, needs: patchOwnPods, on: managesRuntime},
	{name: "events", do: (*pass).sendEvents, needs: always("create events in default")},
}

func always(needs ...string) func(node.Config) []string {
	return func(node.Config) []string { return needs }
}

func patchOwnPods(config node.Config) []string { return []string{"patch pods in " + config.Namespace} }

func managesRuntime(config node.Config) bool {
	return slices.ContainsFunc(config.Pools, func(pool node.Pool) bool { return slices.Contains(pool.Managed, node.OCIRuntime) })
}

func (d duty) isOn(config node.Config) bool { return d.on == nil || d.on(config) }

// Permissions lists what the duties need under this configuration, sorted. The
// rendered RBAC grants exactly these.
func Permissions(config node.Config) []string {
	var all []string
	if config.UsesDRA() {
		all = append(all, "list "+kube.SliceResource, "watch "+kube.SliceResource)
	}
	for _, d := range duties {
		if d.isOn(config) {
			all = append(all, d.needs(config)...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// retry is the back-off of one failing duty, which holds up no other.
type retry struct {
	backoff wait.Backoff
	at      time.Time
}

// perform runs the duties. The client has already logged and counted any error.
func (p *pass) perform(ctx context.Context) {
	for _, d := range duties {
		pause := p.retries[d.name]
		backingOff := pause != nil && p.now.Before(pause.at)
		if !d.isOn(p.config) || backingOff {
			continue
		}
		switch err := d.do(p, ctx); {
		case err == nil:
			delete(p.retries, d.name)
		case kube.Outdated(err) || ctx.Err() != nil:
			return // What was observed is out of date. The watch starts another pass.
		default:
			if pause == nil {
				pause = &retry{backoff: kube.Backoff()}
				p.retries[d.name] = pause
			}
			pause.at = time.Now().Add(pause.backoff.Step())
		}
	}
}
