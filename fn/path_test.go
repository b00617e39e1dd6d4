package fn_test

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

func TestAnObjectsPathIsReadableAndSafe(t *testing.T) {
	for want, object := range map[string]fn.Object{
		"deviceplugin/daemonset_kube-system_plugin.yaml":                   {Component: node.DevicePlugin, Kind: "DaemonSet", Namespace: "kube-system", Name: "plugin"},
		"crds/customresourcedefinition_jobs.example.yaml":                  {Kind: "CustomResourceDefinition", Name: "jobs.example"},
		"namespaces/namespace_npu.yaml":                                    {Kind: "Namespace", Name: "npu"},
		"shared/clusterrole_..-a-b-26407b86.yaml":                          {Kind: "ClusterRole", Name: "../A:b"},
		"shared/clusterrole_" + strings.Repeat("a", 54) + "-32859a3a.yaml": {Kind: "ClusterRole", Name: strings.Repeat("a", 253)},
	} {
		if got := object.Path(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
