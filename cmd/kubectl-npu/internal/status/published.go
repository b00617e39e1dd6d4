package status

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/forjobs"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/clusterinfo"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// published is what MindCluster's programs have put in ConfigMaps.
type published struct {
	byNode   map[string]nodeReports
	clusterD *clusterinfo.View
	// unreadable says which of ClusterD's ConfigMaps are no evidence, and why.
	unreadable []string
	// forbidden is true if the user may not list all of the ConfigMaps, so that an absent one proves nothing.
	forbidden bool
	// scheduler is the configuration of a rendered scheduler, or nil.
	scheduler *settings.Scheduler
}

// nodeReports is what one node's device plugin and NodeD say.
type nodeReports struct {
	// devices is nil if there is no evidence.
	devices          *deviceinfo.Info
	server, switches clusterinfo.Verdict
	unreadable       []string
}

func newPublished() published {
	return published{byNode: map[string]nodeReports{}, clusterD: clusterinfo.NewView()}
}

// read lists the ConfigMaps. If only is a node's name, it leaves out the other nodes' device plugins.
func (p *published) read(ctx context.Context, client *kube.Client, only string) error {
	var devices metav1.ListOptions
	if only != "" {
		devices.FieldSelector = "metadata.name=" + ascend.DeviceInfo.Prefix + only
	}
	for _, list := range []struct {
		namespace string
		options   metav1.ListOptions
	}{
		{ascend.DeviceInfo.Namespace, devices},
		{ascend.Namespace, metav1.ListOptions{}},
		{ascend.ClusterSystemNamespace, metav1.ListOptions{FieldSelector: "metadata.name=" + clusterinfo.Isolation}},
		{ascend.VolcanoNamespace, metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(node.VCScheduler)}},
	} {
		err := kube.Each(ctx, client.CoreV1().ConfigMaps(list.namespace).List, list.options, p.add)
		if apierrors.IsForbidden(err) {
			p.forbidden = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *published) add(configMap *corev1.ConfigMap) {
	note := func(unreadable *[]string, err error) {
		if err != nil {
			*unreadable = append(*unreadable, "ConfigMap "+configMap.Namespace+"/"+configMap.Name+" is no evidence: "+err.Error())
		}
	}
	if name, isReport := nodeOf(configMap, ascend.DeviceInfo); isReport {
		reports := p.byNode[name]
		info, err := deviceinfo.Parse(configMap.Data)
		note(&reports.unreadable, err)
		if err == nil {
			reports.devices = &info
		}
		reports.switches, err = clusterinfo.ParseSwitches(configMap.Data)
		note(&reports.unreadable, err)
		p.byNode[name] = reports
	}
	if name, isReport := nodeOf(configMap, ascend.NodeInfo); isReport {
		reports := p.byNode[name]
		verdict, err := clusterinfo.ParseServer(configMap.Data)
		note(&reports.unreadable, err)
		reports.server = verdict
		p.byNode[name] = reports
	}
	if text, has := configMap.Data[ascend.SchedulerConfigKey]; has && stack.ComponentOf(configMap) == node.VCScheduler {
		p.scheduler, _ = settings.ReadScheduler(text) // The scheduler passes over such a file too.
	}
	note(&p.unreadable, p.clusterD.Add(configMap.Namespace, configMap.Name, configMap.Data))
}

func nodeOf(configMap *corev1.ConfigMap, kind ascend.NodeConfigMap) (string, bool) {
	name, hasPrefix := strings.CutPrefix(configMap.Name, kind.Prefix)
	return name, hasPrefix && configMap.Namespace == kind.Namespace
}

// scheduling is how a pool's cards are given to jobs.
type scheduling struct {
	// volcano is true if Volcano picks the cards, and not the kubelet. Only Volcano heeds ClusterD and NodeD.
	volcano bool
	// viaClusterD is true if Volcano reads ClusterD's ConfigMaps in place of the nodes' own.
	viaClusterD bool
	// keepsOwnList is true if Volcano passes over a node on which it finds more free cards than Kubernetes does.
	keepsOwnList bool
	linkRule     ascend.LinkRule
}

// schedulingOf goes by the workloads where the agent's configuration is absent, or was rendered before it held the rule.
func (o *observed) schedulingOf(poolName string) scheduling {
	if known, cached := o.scheduling[poolName]; cached {
		return known
	}
	volcano, hasClusterD, clusterDRelease := false, false, ""
	for _, workload := range o.Workloads {
		containers := workload.Template.Spec.Containers
		switch {
		case workload.Component() == node.DevicePlugin && workload.Pool() == poolName:
			volcano = volcano || slices.ContainsFunc(containers, leavesCardsToVolcano)
		case workload.Component() == node.ClusterD && workload.Is(kinds.Deployment):
			hasClusterD = true
			if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == string(node.ClusterD) }); i >= 0 {
				_, clusterDRelease, _ = kustomizeutil.SplitImageName(containers[i].Image)
			}
		}
	}
	// A policy may set this against clusterd.managed, for a ClusterD of the user's own.
	if reads := cmp.Or(o.scheduler, &settings.Scheduler{}).Argument("useClusterInfoManager"); reads != "" {
		hasClusterD = reads == "true"
	}
	if !hasClusterD {
		clusterDRelease = ""
	}
	s := scheduling{linkRule: ascend.LinkRuleOf(volcano, clusterDRelease)}
	if pool := o.Pool(poolName); pool != nil && pool.Settings.LinkRule != ascend.LinkIgnored {
		s.linkRule = pool.Settings.LinkRule
	}
	s.volcano = s.linkRule != ascend.LinkIgnored
	s.viaClusterD = s.volcano && hasClusterD
	s.keepsOwnList = s.volcano && forjobs.KeepsOwnList(o.Stack, o.scheduler)
	o.scheduling[poolName] = s
	return s
}

func leavesCardsToVolcano(c corev1.Container) bool {
	return strings.Contains(strings.Join(slices.Concat(c.Command, c.Args), " "), "-volcanoType=true")
}
