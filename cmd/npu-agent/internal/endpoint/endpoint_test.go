package endpoint

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func containerdNode(annotations map[string]string) *corev1.Node {
	n := &corev1.Node{}
	n.Annotations, n.Status.NodeInfo.ContainerRuntimeVersion = annotations, "containerd://1.7.27"
	return n
}

func TestTheFirstSourceThatAnswersWins(t *testing.T) {
	setting := func(name string) string { return "containerRuntimeEndpoint: unix:///" + name + "\n" }
	configured := func() *hosttree.Host { return hosttree.New(t).File("etc/k.yaml", setting("config")) }
	kubeadm := map[string]string{kubeadmAnnotation: "unix:///kubeadm"}
	earlier := map[string]string{node.AnnotationEndpoint: "unix:///earlier", node.AnnotationEndpointSource: "kubelet-flag"}
	stock := Endpoint{"unix:///run/containerd/containerd.sock", SourceDefault}

	for name, c := range map[string]struct {
		host        *hosttree.Host
		annotations map[string]string
		policy      string
		want        Endpoint
	}{
		"the policy over the kubelet": {
			host: hosttree.New(t).Kubelet("--container-runtime-endpoint=/flag"), policy: "/policy", want: Endpoint{"unix:///policy", SourcePolicy},
		},
		"the last flag, however it is spelt, over the file": {
			host: configured().Kubelet("--container-runtime-endpoint=/first", "--config=/etc/k.yaml", "--container_runtime_endpoint", "/flag"),
			want: Endpoint{"unix:///flag", SourceKubeletFlag},
		},
		"the file over kubeadm": {
			host: configured().Kubelet("--config", "/etc/k.yaml"), annotations: kubeadm, want: Endpoint{"unix:///config", SourceKubeletConfig},
		},
		"a JSON file behind an absolute link": {
			host: hosttree.New(t).File("data/k.json", `{"containerRuntimeEndpoint": "/json"}`).Symlink("etc/k", "/data").
				Kubelet("--config=/etc/k/k.json"),
			want: Endpoint{"unix:///json", SourceKubeletConfig},
		},
		"the last drop-in that sets it over the file": {
			host: configured().File("d/10.conf", setting("ten")).File("d/20.conf", setting("twenty")).File("d/30.conf", "maxPods: 5").
				File("d/40.conf.bak", setting("backup")).Kubelet("--config=/etc/k.yaml", "--config-dir=/d"),
			want: Endpoint{"unix:///twenty", SourceKubeletConfig},
		},
		"kubeadm's annotation": {host: hosttree.New(t).Kubelet(), annotations: kubeadm, want: Endpoint{"unix:///kubeadm", SourceKubeadm}},
		"kubeadm's file in the pool's kubelet root": {
			host: hosttree.New(t).File("data/kubelet/instance-config.yaml", setting("instance")), want: Endpoint{"unix:///instance", SourceKubeadm},
		},
		"not kubeadm's record of an earlier engine": {
			host: hosttree.New(t).Kubelet(), annotations: map[string]string{kubeadmAnnotation: "/var/run/dockershim.sock"}, want: stock,
		},
		"not a file that the kubelet does not use": {
			host: hosttree.New(t).File("var/lib/kubelet/config.yaml", setting("unused")).Kubelet(), want: stock,
		},
		"not a kubelet inside a pod": {
			host: hosttree.New(t).Kubelet("--container-runtime-endpoint=/nested").File("proc/2/status", "Uid:\t0\t0\t0\t0\nNSpid:\t2\t77\n"),
			want: stock,
		},
		"not a user's program named kubelet": {
			host: hosttree.New(t).Kubelet("--container-runtime-endpoint=/user").File("proc/2/status", "Uid:\t1000\t1000\t1000\t1000\n"), want: stock,
		},
		"not another program with the same flag": {
			host: hosttree.New(t).Process("/bin/crictl", "--container-runtime-endpoint=/other"), want: stock,
		},
		"the earlier answer while the kubelet restarts": {
			host: hosttree.New(t), annotations: earlier, want: Endpoint{"unix:///earlier", SourceKubeletFlag},
		},
		"not the earlier answer once the kubelet runs without it": {host: hosttree.New(t).Kubelet(), annotations: earlier, want: stock},
	} {
		got, err := Detect(c.host.Root, containerdNode(c.annotations), node.Pool{RuntimeEndpoint: c.policy, KubeletRoot: "/data/kubelet"})
		if err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestAnUnreadableFileIsNamedAndTheNextSourceAnswers(t *testing.T) {
	host := hosttree.New(t).File("etc/k.yaml", "a: [").Kubelet("--config=/etc/k.yaml")
	got, err := Detect(host.Root, containerdNode(nil), node.Pool{})
	if got.Source != SourceDefault || err == nil || !strings.Contains(err.Error(), "/etc/k.yaml") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestKubeadmsUnreadableFileIsNamedOnce(t *testing.T) {
	host := hosttree.New(t).File(kubeadmDir+"/instance-config.yaml", "a: [").Kubelet()
	_, err := Detect(host.Root, containerdNode(nil), node.Pool{KubeletRoot: kubeadmDir})
	if err == nil || strings.Count(err.Error(), "instance-config.yaml") != 1 {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownEngineGetsNoEndpoint(t *testing.T) {
	n := containerdNode(nil)
	n.Status.NodeInfo.ContainerRuntimeVersion = "pouch://1.3"
	if got, err := Detect(hosttree.New(t).File("run/containerd/containerd.sock", "").Root, n, node.Pool{}); got != (Endpoint{}) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
