package fn_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
)

// changed lists the objects that are not byte for byte the same in both results.
func changed(before, after fn.Result) []fn.Object {
	var objects []fn.Object
	for _, side := range [][2]fn.Result{{before, after}, {after, before}} {
		other := byID(side[1])
		for _, o := range side[0].Objects {
			if !bytes.Equal(o.YAML, other[id(o)].YAML) {
				objects = append(objects, o)
			}
		}
	}
	return objects
}

func shuffleKeys(r *rand.Rand, n *yaml.Node) {
	if n.Kind == yaml.MappingNode {
		r.Shuffle(len(n.Content)/2, func(i, j int) {
			n.Content[2*i], n.Content[2*j] = n.Content[2*j], n.Content[2*i]
			n.Content[2*i+1], n.Content[2*j+1] = n.Content[2*j+1], n.Content[2*i+1]
		})
	}
	for _, child := range n.Content {
		shuffleKeys(r, child)
	}
}

func TestKeyOrderNeverChangesTheBytes(t *testing.T) {
	t.Parallel()
	for r := range seeds(20) {
		spec := newDraft(r).spec()
		shuffled := yaml.MustParse(header + "spec: {" + spec + "}")
		shuffleKeys(r, shuffled.YNode())
		if stream(t, renderText(shuffled.MustString())) != stream(t, mustRender(t, spec)) {
			t.Fatalf("the output differs for\n%s", shuffled.MustString())
		}
	}
}

func TestRenderingOurOwnOutputChangesNothing(t *testing.T) {
	t.Parallel()
	const foreign = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: mine # a comment\n"
	for r := range seeds(4) {
		spec := newDraft(r).spec()
		first := foreign + "---\n" + stream(t, mustRender(t, spec))
		items, err := (&kio.ByteReader{Reader: strings.NewReader(first), OmitReaderAnnotations: true}).Read()
		if err != nil {
			t.Fatal(err)
		}
		if again := fn.Render(policy.Decode("", []byte(header+"spec: {"+spec+"}")), items); stream(t, again) != first {
			t.Fatalf("the second output differs for {%s}\n%s", spec, findingsText(again))
		}
	}
}

func TestAnEditToOneComponentChangesNoOthersObjects(t *testing.T) {
	t.Parallel()
	for r := range seeds(40) {
		d := newDraft(r)
		d.pools = nil
		c := pick(r, components)
		before := mustRender(t, d.spec())
		edit := pick(r, edits)
		if slices.Contains(d.sections[c], edit) {
			d.sections[c] = slices.DeleteFunc(d.sections[c], func(e string) bool { return e == edit })
		} else {
			d.sections[c] = append(d.sections[c], edit)
		}
		differing := changed(before, mustRender(t, d.spec()))
		if len(differing) == 0 {
			t.Errorf("%s: %s changed nothing", c, edit)
		}
		for _, o := range differing {
			if o.Component != c {
				t.Errorf("%s: %s changed %s", c, edit, id(o))
			}
		}
	}
}

func TestSwitchingAComponentOffReachesOthersOnlyThroughWiredSettings(t *testing.T) {
	t.Parallel()
	wired := map[node.Component][]node.Component{
		node.OCIRuntime:  {node.DevicePlugin},
		node.ClusterD:    {node.VCScheduler},
		node.VCScheduler: {node.DevicePlugin, node.Trainer},
	}
	for r := range seeds(2) {
		d := newDraft(r)
		d.pools = nil
		before := mustRender(t, d.spec())
		for _, c := range components {
			d.sections[c] = append(d.sections[c], "managed: false")
			for _, o := range changed(before, mustRender(t, d.spec())) {
				ofAnother := o.Component != c && o.Component != ""
				agentsSettings := o.Component == node.Agent && !isWorkload(o)
				if ofAnother && !agentsSettings && !slices.Contains(wired[c], o.Component) {
					t.Errorf("switching %s off changed %s", c, id(o))
				}
			}
			d.sections[c] = d.sections[c][:len(d.sections[c])-1]
		}
	}
}

func TestAChangeOfOnePoolReachesOnlyItAndTheAgentsConfigMap(t *testing.T) {
	t.Parallel()
	for r := range seeds(20) {
		d := newDraft(r)
		others := d.pools
		without := mustRender(t, d.spec())

		name := pick(r, []string{"a", "p0x", "z", node.DefaultPool})
		d.pools = append(slices.Clone(others), newPool(r, name))
		added := mustRender(t, d.spec())

		r.Shuffle(len(d.pools), func(i, j int) { d.pools[i], d.pools[j] = d.pools[j], d.pools[i] })
		if reordered := changed(added, mustRender(t, d.spec())); len(reordered) > 0 {
			t.Errorf("reordering the pools changed %s", id(reordered[0]))
		}

		d.pools = append(slices.Clone(others), newPool(r, name))
		for _, o := range slices.Concat(changed(without, added), changed(added, mustRender(t, d.spec()))) {
			agentsConfig := o.Kind == "ConfigMap" && o.Name == node.ConfigMapName
			if o.Pool != name && !agentsConfig {
				t.Errorf("pool %s changed %s in {%s}", name, id(o), d.spec())
			}
		}
	}
}

func TestSharedObjectsAppearExactlyWhenSomethingNeedsThem(t *testing.T) {
	t.Parallel()
	for r := range seeds(150) {
		on := map[node.Component]bool{}
		external := r.IntN(4) == 0
		spec := "volcano: {flavor: " + map[bool]string{true: "external", false: "mindcluster"}[external] + "}"
		for _, c := range components {
			on[c] = r.IntN(4) == 0
			spec += fmt.Sprintf(", %s: {managed: %t, env: [{name: DRIVER_VERSION, value: 25.5.0}]}", c, on[c])
		}
		on[node.VCScheduler], on[node.VCController] = on[node.VCScheduler] && !external, on[node.VCController] && !external
		either := func(names ...node.Component) bool {
			return slices.ContainsFunc(names, func(c node.Component) bool { return on[c] })
		}
		usesVolcano := either(node.Trainer, node.ClusterD, node.RSController, node.VCScheduler, node.VCController, catalog.InferOperator)
		result := mustRender(t, spec)
		objects := byID(result)
		for name, want := range map[string]bool{
			"Namespace npu-system":     either(node.Agent, node.Driver, node.OCIRuntime, node.MindIOTFT, node.MindIOACP),
			"Namespace mindx-dl":       either(node.NodeD, node.ClusterD, node.Trainer, node.RSController, node.VCScheduler, catalog.InferOperator),
			"Namespace cluster-system": either(node.NodeD, node.ClusterD),
			"Namespace npu-exporter":   either(node.Exporter),
			"Namespace volcano-system": either(node.VCScheduler, node.VCController),
			"Namespace kube-system":    false,
			"Namespace default":        false,
			"RuntimeClass ascend":      either(node.OCIRuntime),

			"CustomResourceDefinition ascendjobs.mindxdl.gitee.com":        either(node.Trainer, node.ClusterD),
			"CustomResourceDefinition instancesets.mindcluster.huawei.com": either(catalog.InferOperator),
			"CustomResourceDefinition jobs.batch.volcano.sh":               !external && usesVolcano,
		} {
			if _, has := objects[name]; has != want {
				t.Errorf("%s: rendered %t, want %t, with %v", name, has, want, on)
			}
		}
		for _, c := range components {
			if has := slices.ContainsFunc(result.Objects, func(o fn.Object) bool { return o.Component == c }); has != on[c] {
				t.Errorf("%s: rendered %t, managed %t", c, has, on[c])
			}
		}
	}
}

func TestEveryObjectIsHashedMarkedAndInOrder(t *testing.T) {
	t.Parallel()
	hashLine := regexp.MustCompile(`(?m)^    openfuyao.com/last-applied-hash: .*\n`)
	stages := []string{"Namespace", "CustomResourceDefinition", "ServiceAccount", "ClusterRoleBinding", "ConfigMap", "DaemonSet", "Deployment"}
	stage := 0
	for _, o := range mustRender(t, "driver: {version: 25.5.0}, clusterd: {env: [{name: A, value: '${B}'}]}").Objects {
		annotations := decode[metav1.PartialObjectMetadata](t, o.YAML).Annotations
		if want := fmt.Sprintf("%x", sha256.Sum256(hashLine.ReplaceAll(o.YAML, nil))); annotations[node.AnnotationHash] != want {
			t.Errorf("%s has the hash %s, want %s", id(o), annotations[node.AnnotationHash], want)
		}
		keep := isCRD(o) || o.Kind == "Namespace" || o.Kind == "RuntimeClass"
		for key, want := range map[string]bool{
			node.AnnotationGenerated:                 true,
			"argocd.argoproj.io/sync-options":        keep,
			"kustomize.toolkit.fluxcd.io/prune":      keep,
			"kustomize.toolkit.fluxcd.io/substitute": bytes.Contains(o.YAML, []byte("$")),
		} {
			if _, has := annotations[key]; has != want {
				t.Errorf("%s: annotation %s is set: %t, want %t", id(o), key, has, want)
			}
		}
		if i := slices.Index(stages, o.Kind); i >= 0 {
			if i < stage {
				t.Errorf("%s comes after a %s", id(o), stages[stage])
			}
			stage = i
		}
	}
}

func TestNoMountCanCreateADirectoryByAccident(t *testing.T) {
	t.Parallel()
	writable := func(path string) bool { return strings.HasPrefix(path, "/var/") || strings.HasPrefix(path, "/run/") }
	for _, name := range releases {
		result := mustRender(t, "release: "+name+`, driver: {version: 25.5.0}, nodeD: {containerSnapshot: {enabled: true}},
			inferOperator: {managed: true}, rdmaDevicePlugin: {managed: true}, pools: [
			{name: talos, chip: 910B, driver: {managed: false}, ociRuntime: {managed: false}},
			{name: docker, chip: 310P, host: {runtimeEndpoint: /run/cri-dockerd.sock}}]`)
		for _, o := range slices.DeleteFunc(result.Objects, func(o fn.Object) bool { return !isWorkload(o) }) {
			prepared := o.Pool == "talos" || o.Component == node.Agent
			installs := o.Component == node.Driver || o.Component == node.OCIRuntime
			if prepared && installs {
				t.Errorf("%s installs on a host that is set up", id(o))
			}
			for _, volume := range podOf(t, o).Volumes {
				switch p := volume.HostPath; {
				case p == nil:
				case p.Type == nil || *p.Type == "":
					t.Errorf("%s %s: %s has no type", name, id(o), p.Path)
				case prepared && *p.Type == corev1.HostPathDirectoryOrCreate && !writable(p.Path):
					t.Errorf("%s %s creates %s", name, id(o), p.Path)
				}
			}
		}
	}
}

func TestOurImageIsInNoVendorsPod(t *testing.T) {
	t.Parallel()
	const spec = "driver: {version: 25.5.0}, agent: {imageSpec: {tag: %s}}"
	differing := changed(mustRender(t, fmt.Sprintf(spec, "v1")), mustRender(t, fmt.Sprintf(spec, "v2")))
	if len(differing) == 0 {
		t.Fatal("the agent's tag changed nothing")
	}
	for _, o := range differing {
		if !slices.Contains([]node.Component{node.Agent, node.Driver, node.OCIRuntime, node.MindIOTFT, node.MindIOACP}, o.Component) {
			t.Errorf("upgrading our image changes %s", id(o))
		}
	}
}
