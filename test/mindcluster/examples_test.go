//go:build vendorsuite

package mindcluster

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

func (b *bench) mustRun(t *testing.T, one trial) {
	if result := b.try(t, one); result.fate != runs {
		t.Errorf("it %s", result)
	}
}

// examplesRun tries each kind on each pool, on one node and on two, with the count that example chooses and with another that it accepts.
func (b *bench) examplesRun(t *testing.T) {
	random := rand.New(rand.NewPCG(jobsSeed, 0))
	var trials []trial
	for _, p := range pools {
		for _, k := range []kind{barePod, deployment, volcanoJob, ascendJob} {
			for nodes := 1; nodes <= nodesPerPool; nodes++ {
				usual, err := b.example(t, p, k, nodes, 0)
				if impossible := (k == barePod && nodes > 1) || (k.hasRoles() && p.shared); impossible != (err != nil) {
					t.Errorf("%s: got the error %v; want one: %t", usual.story, err, impossible)
				}
				if err != nil {
					continue
				}
				trials = append(trials, usual)
				for _, below := range random.Perm(p.devices) {
					if other, err := b.example(t, p, k, nodes, below+1); err == nil {
						trials = append(trials, other)
						break
					}
				}
			}
		}
	}
	tryEach(t, trials, b.mustRun)
}

// example returns what "npu-render example" prints. With 0 cards it chooses the count.
func (b *bench) example(t *testing.T, p pool, k kind, nodes, cards int) (trial, error) {
	one := trial{story: fmt.Sprintf("%s-%s-%dx%d", p.name, k, nodes, cards), pods: nodes, pool: p.name}
	args := []string{"example", b.policy, "--pool", p.name, "--kind", string(k), "--nodes", strconv.Itoa(nodes)}
	if cards > 0 {
		args = append(args, "--cards", strconv.Itoa(cards))
	}
	manifest, err := npuRender(t, args...)
	if err != nil {
		return one, err
	}
	one.object = parse(t, manifest)
	one.object.SetName(one.story)
	observe(t, one.object, func(_, _ fields) {})
	return one, nil
}

func parse(t *testing.T, manifest []byte) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	testtool.Must(t, yaml.Unmarshal(manifest, object))
	return object
}

// observe gives a workload's pods labelJob, and makes them run npu-smi and showDevices. change may alter each pod's spec and container.
func observe(t *testing.T, object *unstructured.Unstructured, change func(spec, container fields)) {
	var visit func(value any)
	visit = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item)
			}
		case fields:
			spec, _ := value["spec"].(fields)
			containers, isPod := spec["containers"].([]any)
			if !isPod {
				for _, item := range value {
					visit(item)
				}
				return
			}
			container, _ := containers[0].(fields)
			testtool.Must(t, unstructured.SetNestedField(value, object.GetName(), "metadata", "labels", labelJob))
			setProof(t, container, "npu-smi", "info")
			change(spec, container)
		}
	}
	visit(object.Object)
}

// setProof makes a container run showDevices, if a command succeeds first.
func setProof(t *testing.T, container fields, command ...string) {
	testtool.Must(t, unstructured.SetNestedStringSlice(container, slices.Concat(showDevices, command), "command"))
}

// overlaysRun tries the overlays' workloads without what needs their images: the arguments, the probe and the model's volume.
func (b *bench) overlaysRun(t *testing.T) {
	var trials []trial
	for _, overlay := range []struct {
		name, kind string
		pods       int
	}{{"pytorch-training", "AscendJob", 2}, {"vllm-serving", "Deployment", 1}} {
		manifests, err := exec.Command(testtool.Require(t, "kustomize"), "build", testtool.Root(t, "overlays", overlay.name)).Output()
		testtool.Must(t, err)
		for manifest := range bytes.SplitSeq(manifests, []byte("\n---\n")) {
			object := parse(t, manifest)
			if object.GetKind() != overlay.kind {
				testtool.Must(t, b.create(t.Context(), object))
				continue
			}
			observe(t, object, withoutImage)
			trials = append(trials, trial{story: overlay.name, object: object, pods: overlay.pods})
		}
	}
	if len(trials) != 2 {
		t.Errorf("the overlays have %d workloads, want 2", len(trials))
	}
	tryEach(t, trials, b.mustRun)
}

func withoutImage(spec, container fields) {
	container["image"] = "busybox"
	delete(container, "args")
	delete(container, "readinessProbe")
	volumes, _ := spec["volumes"].([]any)
	for _, item := range volumes {
		if volume, _ := item.(fields); volume["persistentVolumeClaim"] != nil {
			delete(volume, "persistentVolumeClaim")
			volume["emptyDir"] = fields{}
		}
	}
}
