package status

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/clusterinfo"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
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
		devices = kube.Named(ascend.DeviceInfo.Prefix + only)
	}
	for _, list := range []struct {
		namespace string
		options   metav1.ListOptions
	}{
		{ascend.DeviceInfo.Namespace, devices},
		{ascend.Namespace, metav1.ListOptions{}},
		{ascend.ClusterSystemNamespace, kube.Named(clusterinfo.Isolation)},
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
	if name, isReport := stack.NodeReportedIn(configMap, ascend.DeviceInfo); isReport {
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
	if name, isReport := stack.NodeReportedIn(configMap, ascend.NodeInfo); isReport {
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
