package main

import (
	"path/filepath"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func wheel(product, version, machine string) testnode.File {
	name := "mindio_" + product + "-" + version + "-py3-none-linux_" + machine + ".whl"
	return testnode.File{Name: name, Data: []byte(name)}
}

func wheelsIn(t *testing.T, n *testnode.Node, dir string, want ...testnode.File) {
	t.Helper()
	paths, _ := filepath.Glob(n.Path(dir + "/*"))
	var got []testnode.File
	for _, path := range paths {
		got = append(got, testnode.File{Name: filepath.Base(path), Data: []byte(n.Read(dir + "/" + filepath.Base(path)))})
	}
	testtool.Equal(t, dir, got, want)
}

func TestEachMindIOPodPlacesItsOwnWheelsOnceAndNeverRemovesThem(t *testing.T) {
	t.Parallel()
	n := testnode.Start(t)
	tft, acp := wheel("ttp", "1.0.0", testnode.Machine()), wheel("acp", "7.3.0", testnode.Machine())
	var image []testnode.File
	for _, file := range []testnode.File{
		tft, acp, wheel("ttp", "1.0.0", map[string]string{"x86_64": "aarch64", "aarch64": "x86_64"}[testnode.Machine()]),
	} {
		image = append(image, testnode.File{Name: "/tmp/mindio/" + file.Name, Data: file.Data})
	}
	for _, component := range []node.Component{node.MindIOTFT, node.MindIOACP} {
		pod := n.PreparePod(rendered(t, component, ""), testnode.Images{"mindio-tft": image, "mindio-acp": image})
		pass(t, n, pod, component, node.StepReady)
		staysPut(t, n, pod, component, node.StepReady)
		pod.Start()
		pod.Delete()
	}
	testtool.Contains(t, remove(t, n, 0), "leaves /opt/tft-whl-package/"+tft.Name, "leaves /opt/acp-whl-package/"+acp.Name)
	wheelsIn(t, n, "/opt/tft-whl-package", tft)
	wheelsIn(t, n, "/opt/acp-whl-package", acp)
}

func TestMindIOTakesThePolicysVersionFromAnOfflineArchive(t *testing.T) {
	t.Parallel()
	n := testnode.Start(t)
	pod := n.PreparePod(rendered(t, node.MindIOACP, "mindioacp: {version: 7.2.RC1}"), nil)
	pass(t, n, pod, node.MindIOACP, node.StepWaiting, "no acp wheel of 7.2.RC1", "/opt/openFuyao/mindio")

	wanted := wheel("acp", "7.2rc1", testnode.Machine())
	n.Put("/opt/openFuyao/mindio",
		testnode.Zip("mindio.zip", testnode.File{Name: "../../" + wanted.Name, Data: wanted.Data}, wheel("acp", "7.3.0", testnode.Machine())))
	pass(t, n, pod, node.MindIOACP, node.StepReady)
	wheelsIn(t, n, "/opt/acp-whl-package", wanted)
}
