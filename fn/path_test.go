package fn_test

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

func TestAnObjectsPathIsReadableAndSafe(t *testing.T) {
	long := strings.Repeat("a", 253)
	for _, c := range []struct {
		object fn.Object
		want   string
	}{
		{
			fn.Object{Component: node.DevicePlugin, Kind: "DaemonSet", Namespace: "kube-system", Name: "plugin"},
			"deviceplugin/daemonset_kube-system_plugin.yaml",
		},
		{fn.Object{Kind: "CustomResourceDefinition", Name: "jobs.example"}, "crds/customresourcedefinition_jobs.example.yaml"},
		{fn.Object{Kind: "Namespace", Name: "npu"}, "namespaces/namespace_npu.yaml"},
		{fn.Object{Kind: "ClusterRole", Name: "../A:b"}, "shared/clusterrole_..-a-b-26407b86.yaml"},
		{fn.Object{Kind: "ClusterRole", Name: long}, "shared/clusterrole_" + long[:54] + "-32859a3a.yaml"},
	} {
		if got := c.object.Path(); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
