// Package forjobs says what users' jobs must fit to run on a live stack, as the renderer does for a policy.
package forjobs

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/workload"
)

// Read describes a live stack with one more list, that of the scheduler's ConfigMap.
//
// DefaultsQueue stays false: a job that is read from the API server has its defaults already.
func Read(ctx context.Context, client *kube.Client, live *stack.Stack) (workload.Stack, error) {
	scheduler, err := ReadScheduler(ctx, client, live)
	if err != nil {
		return workload.Stack{}, err
	}
	return Of(live, scheduler), nil
}

// ReadScheduler returns the configuration of the stack's scheduler, or nil if there is none that can be read.
func ReadScheduler(ctx context.Context, client *kube.Client, live *stack.Stack) (*settings.Scheduler, error) {
	var scheduler *settings.Scheduler
	options := metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(node.VCScheduler)}
	err := kube.Each(ctx, client.CoreV1().ConfigMaps(ascend.VolcanoNamespace).List, options, func(configMap *corev1.ConfigMap) {
		if text, has := configMap.Data[ascend.SchedulerConfigKey]; has && live.Owns(configMap) {
			scheduler, _ = settings.ReadScheduler(text) // The scheduler passes over such a file too.
		}
	})
	return scheduler, err
}

// Of is Read for a caller that has the scheduler's configuration, which may be nil.
func Of(live *stack.Stack, scheduler *settings.Scheduler) workload.Stack {
	has := func(component node.Component) bool { return Program(live, component, "") != nil }
	facts := workload.Stack{
		Release: release(live, scheduler), Trainer: has(node.Trainer), Volcano: has(node.VCScheduler) && has(node.VCController),
	}
	if !has(node.VCScheduler) && !has(node.VCController) {
		// Only the device plugins show whether the user has a Volcano. Without any of ours there may be one.
		plugins := programs(live, node.DevicePlugin)
		leavesPickToVolcano := func(plugin *settings.Side) bool { return isOn(plugin, sharing.VolcanoFlag, true) }
		facts.UsersVolcano = len(plugins) == 0 || slices.ContainsFunc(plugins, leavesPickToVolcano)
		facts.Volcano = facts.UsersVolcano
	}
	facts.DynamicVNPU = scheduler.CutsDynamicSlices()
	facts.SuperPodSize, _ = strconv.Atoi(scheduler.Argument("super-pod-size"))
	if webhook := Program(live, catalog.VolcanoAdmission, ""); webhook != nil {
		facts.SetWebhook(volcanoVersion(live), strings.Split(webhook.Flag("enabled-admission"), ","))
	}
	for _, name := range live.PoolNames() {
		configured := ptr.Deref(live.Pool(name), node.Pool{Name: name})
		if !configured.Settings.Disabled {
			facts.Pools = append(facts.Pools, poolOf(live, configured, facts.Volcano))
		}
	}
	addPlugins(live, scheduler, &facts)
	return facts
}

func poolOf(live *stack.Stack, pool node.Pool, volcano bool) workload.Pool {
	facts := workload.Pool{
		Name: pool.Name, Selector: map[string]string{node.LabelPool: pool.Name}, Requirements: pool.Requirements,
		CatchAll: pool.Name == node.DefaultPool,
		Chip:     pool.Chip, Devices: pool.Devices, AcceleratorType: pool.AcceleratorType, Taints: pool.Taints,
		Runtime: workload.UsersRuntime, Offer: workload.UsersPlugin, VolcanoPicks: volcano,
	}
	facts.Layout, _ = sharing.Parse(pool.Settings.Layout) // One that only a newer release knows counts as none.
	if plugin := Program(live, node.DevicePlugin, pool.Name); plugin != nil {
		flags := sharing.ReadPluginFlags(plugin.Flag)
		facts.Shares, facts.Offer = flags.Shares, workload.OfferOf(flags, pool.Chip)
		facts.VolcanoPicks, facts.PluginImage = isOn(plugin, sharing.VolcanoFlag, volcano), plugin.Main.Image
		facts.RuntimeClass = ptr.Deref(plugin.Pod.RuntimeClassName, "")
	}
	if installer := Program(live, node.OCIRuntime, pool.Name); installer != nil {
		facts.Runtime, facts.RuntimeClass = workload.ByClass, cmp.Or(installer.Flag("handler"), facts.RuntimeClass)
		if isOn(installer, "default", false) {
			facts.Runtime = workload.ByDefault
		}
	}
	return facts
}

// withLayout returns a pool as a job finds it on a node with that layout. While a change is pending, that is not the policy's.
func withLayout(facts workload.Stack, pool workload.Pool, layout sharing.Layout) workload.Pool {
	if layout.String() == pool.Layout.String() {
		return pool
	}
	flags := sharing.PluginFlags{Dynamic: layout.Mode == sharing.Dynamic, Shares: layout.SharesPerCard()}
	pool.Offer = workload.OfferOf(flags, pool.Chip)
	if layout.Mode == sharing.Soft {
		pool.Offer = workload.Percentages
	}
	if layout.Mode == sharing.Shared || pool.Layout.Mode == sharing.Shared || layout.Mode.NeedsVolcano() {
		pool.VolcanoPicks = facts.Volcano && layout.Mode != sharing.Shared
	}
	pool.Layout, pool.Shares = layout, flags.Shares
	return pool
}

// PoolOf returns a node's pool, with the layout that the node really has.
func PoolOf(facts workload.Stack, n stack.Node) (pool workload.Pool, found bool) {
	pool, found = facts.Pool(n.Pool())
	if found && n.LayoutPending() {
		pool = withLayout(facts, pool, n.OfferedLayout())
	}
	return pool, found
}

// keepsOwnList is the span in which the NPU plugin can do so, from the node annotation that package deviceinfo reads.
var keepsOwnList = version.From("7.1.RC1").Before("26.2.0")

// KeepsOwnList says whether the scheduler works out a node's free cards from the pods' annotations.
// It then passes over a node on which it finds more of them than Kubernetes does.
func KeepsOwnList(live *stack.Stack, scheduler *settings.Scheduler) bool {
	return scheduler != nil && keepsOwnList.Has(release(live, scheduler)) && scheduler.Argument("self-maintain-available-card") != "false"
}

func isOn(program *settings.Side, flag string, byDefault bool) bool {
	on, err := strconv.ParseBool(program.Flag(flag))
	if err != nil {
		return byDefault
	}
	return on
}

// programs lists a component's DaemonSets and Deployments.
func programs(live *stack.Stack, component node.Component) []*settings.Side {
	var found []*settings.Side
	for _, w := range live.Workloads {
		if w.Component() == component && !w.Is(kinds.Job) {
			found = append(found, settings.NewSide(w))
		}
	}
	return found
}

// Program returns a component's workload for a pool, or nil. For a component of the whole cluster, pool is "".
func Program(live *stack.Stack, component node.Component, pool string) *settings.Side {
	all := programs(live, component)
	if i := slices.IndexFunc(all, func(program *settings.Side) bool { return program.Pool() == pool }); i >= 0 {
		return all[i]
	}
	return nil
}

// AssumedRelease is the policy's default, for a stack in which nothing names a release.
var AssumedRelease = version.Must("7.3.0")

// release goes by the scheduler's image, then by its NPU plugin's name, and then by the vendor's other images.
func release(live *stack.Stack, scheduler *settings.Scheduler) version.Version {
	names := tags(live, node.VCScheduler)
	if scheduler != nil {
		names = append(names, scheduler.NPUPlugins...)
	}
	for _, name := range slices.Concat(names, tags(live, node.ClusterD, node.Trainer, node.DevicePlugin, node.NodeD, node.Exporter)) {
		if named, _ := version.InTag(name); named != nil {
			return *named
		}
	}
	return AssumedRelease
}

// assumedVolcano is the policy's default.
var assumedVolcano = version.Must("1.9.0")

// volcanoVersion goes by the webhook's image, and then by those of Volcano's other programs.
func volcanoVersion(live *stack.Stack) version.Version {
	for _, tag := range tags(live, catalog.VolcanoAdmission, node.VCScheduler, node.VCController) {
		if _, named := version.InTag(tag); named != nil {
			return *named
		}
	}
	return assumedVolcano
}

func tags(live *stack.Stack, components ...node.Component) []string {
	var found []string
	for _, component := range components {
		for _, program := range programs(live, component) {
			found = append(found, program.Tag())
		}
	}
	return found
}
