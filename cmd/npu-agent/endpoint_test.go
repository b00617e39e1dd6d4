package main

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

func TestNodesOfEveryEngineGetTheirOwnEndpointSideBySide(t *testing.T) {
	cluster := shared.Get(t)
	// Every host has the leftover sockets of other engines.
	host := func() *hosttree.Host {
		return server(t).File("run/containerd/containerd.sock", "").File("var/run/dockershim.sock", "").File("var/run/crio/crio.sock", "")
	}
	kubeadm := func(socket string) map[string]string {
		return map[string]string{"kubeadm.alpha.kubernetes.io/cri-socket": socket}
	}
	const k3s = "unix:///run/k3s/containerd/containerd.sock"
	cases := []struct {
		node                   testcluster.Node
		kubelet                string
		host                   *hosttree.Host
		engine, socket, source string
	}{
		{
			testcluster.Node{Name: "containerd", Annotations: kubeadm("unix:///var/run/crio/crio.sock")}, "v1.34.3",
			host().File("var/lib/kubelet/config.yaml", "containerRuntimeEndpoint: unix:///data/containerd.sock\n").
				Kubelet("--config=/var/lib/kubelet/config.yaml"),
			"containerd", "unix:///data/containerd.sock", "kubelet-config",
		},
		{
			testcluster.Node{Name: "k3s", Runtime: "containerd://2.1.4-k3s1"}, "v1.33.4+k3s1", host().Process("/usr/local/bin/k3s", "agent"),
			"containerd", k3s, "default",
		},
		{
			testcluster.Node{Name: "rke2", Runtime: "containerd://2.1.4-k3s2"}, "v1.33.4+rke2r1",
			host().Kubelet("--container-runtime-endpoint=" + k3s),
			"containerd", k3s, "kubelet-flag",
		},
		{
			testcluster.Node{Name: "k0s"}, "v1.33.3+k0s", host().Process("/var/lib/k0s/bin/kubelet", "--config=/run/k0s/kubelet/config.yaml"),
			"containerd", "unix:///run/k0s/containerd.sock", "default",
		},
		{
			testcluster.Node{Name: "microk8s", Labels: map[string]string{"microk8s.io/cluster": "true"}},
			"v1.33.0", host().Process("/snap/microk8s/current/kubelite"),
			"containerd", "unix:///var/snap/microk8s/common/run/containerd.sock", "default",
		},
		{
			testcluster.Node{Name: "docker", Runtime: "docker://27.3.1", Annotations: kubeadm("unix:///var/run/cri-dockerd.sock")},
			"v1.30.0", host().Kubelet(),
			"docker", "unix:///var/run/cri-dockerd.sock", "kubeadm",
		},
		{
			testcluster.Node{Name: "crio", Runtime: "cri-o://1.33.2", Annotations: kubeadm(stockEndpoint)}, "v1.33.2", host().Kubelet(),
			"cri-o", "unix:///var/run/crio/crio.sock", "default",
		},
		{
			testcluster.Node{Name: "isulad", Runtime: "iSulad://2.1.5"}, "v1.29.1",
			host().Kubelet("--container-runtime-endpoint", "/var/run/isulad.sock"),
			"isulad", "unix:///var/run/isulad.sock", "kubelet-flag",
		},
	}
	var machines []*machine
	for _, c := range cases {
		m := join(t, cluster, c.host, c.node)
		m.patch("status", `{"status": {"nodeInfo": {"kubeletVersion": %q}}}`, c.kubelet)
		m.start()
		machines = append(machines, m)
	}
	for i, c := range cases {
		verdict := reason("ResourceNotRegistered", "")
		if c.engine != "containerd" {
			verdict = reason("RuntimeNotReady", "the runtime installer does not support "+c.engine)
		}
		machines[i].await(has(node.AnnotationEndpoint, c.socket), has(node.AnnotationEndpointSource, c.source),
			has(node.LabelRuntime, c.engine), verdict)
		machines[i].pod(node.OCIRuntime, withEndpoint(c.socket))
	}

	t.Log("a pod that is recreated gets it again")
	old := machines[1].pod(node.OCIRuntime, nil)
	must(t, cluster.Client.CoreV1().Pods(namespace).Delete(t.Context(), old.Name, metav1.DeleteOptions{}))
	machines[1].pod(node.OCIRuntime, func(pod corev1.Pod) bool { return pod.UID != old.UID && withEndpoint(k3s)(pod) })

	t.Log("the policy's endpoint wins as soon as the ConfigMap changes")
	const fixed = "unix:///srv/cri.sock"
	machines[0].host.File("config.yaml", renderedConfig(t, policyWith("")+"  host: {runtimeEndpoint: \""+fixed+"\"}\n"))
	machines[0].await(has(node.AnnotationEndpoint, fixed), has(node.AnnotationEndpointSource, "policy"))
	machines[0].pod(node.OCIRuntime, withEndpoint(fixed))
}
