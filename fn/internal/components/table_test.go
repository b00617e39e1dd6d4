package components

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/npu-render/npu-render/bases"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

func TestEachCatalogueEntryHasOneRowAndEachRowAnEntry(t *testing.T) {
	var inCatalogue, inRows []catalog.Name
	for _, component := range catalog.All() {
		inCatalogue = append(inCatalogue, component.Name)
		if (component.Jobs.Restart == "" && !component.NoPods) || component.Jobs.Removal == "" {
			t.Errorf("the catalogue does not say what a restart and a removal of %s do to jobs", component.Name)
		}
	}
	for _, row := range rows {
		inRows = append(inRows, row.Name)
	}
	slices.Sort(inCatalogue)
	slices.Sort(inRows)
	if !slices.Equal(inCatalogue, inRows) {
		t.Errorf("the catalogue has\n%v\nand the rows\n%v", inCatalogue, inRows)
	}
}

func TestEachRowListsTheWorkloadsOfItsBaseInTheCataloguesNamespace(t *testing.T) {
	for _, row := range rows {
		component, _ := catalog.Find(row.Name)
		namespace := cmp.Or(component.Namespace, "npu-system")
		objects := object.Load(row.Base)
		listed := map[object.Object]bool{}
		for _, declared := range row.Workloads {
			w := transform.Find(objects, declared.Container)
			// The path of the DRA plugin's program is not known, so it starts by its image's entry point.
			if w == nil || (len(w.Main.Command) == 0 && row.Name != catalog.DRAKubeletPlugin) {
				t.Fatalf("bases/%s has no container %s that names its command", row.Base, declared.Container)
			}
			listed[w.Object] = true
			if w.GetNamespace() != namespace {
				t.Errorf("the catalogue puts %s in %s, and its base has %s", row.Name, namespace, w.ID())
			}
		}
		for _, o := range objects {
			if _, hasPods := kinds.WorkloadOf(o); hasPods && !listed[o] {
				t.Errorf("the row of %s does not list %s", row.Name, kinds.IDOf(o))
			}
		}
		hasNamespace := slices.ContainsFunc(object.Load("namespaces"), func(o object.Object) bool { return o.GetName() == namespace })
		if !hasNamespace && namespace != metav1.NamespaceSystem {
			t.Errorf("bases/namespaces lacks %s, which %s runs in", namespace, row.Name)
		}
	}
}

func TestEachDaemonSetThatHoldsDevicesLeavesANodeInMaintenance(t *testing.T) {
	inMaintenance := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{node.LabelMaintenance: "true"}}}
	for _, row := range rows {
		if catalog.RoleOf(row.Name) != catalog.DeviceUser {
			continue
		}
		for _, set := range object.All[*appsv1.DaemonSet](object.Load(row.Base)) {
			pod := &corev1.Pod{Spec: corev1.PodSpec{Affinity: set.Spec.Template.Spec.Affinity}}
			if stays, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(inMaintenance); stays {
				t.Errorf("%s lacks the affinity that keeps it off a node in maintenance, so a driver upgrade would wait for it", set.Name)
			}
		}
	}
}

func TestEachKindInTheBasesIsInTheCatalogue(t *testing.T) {
	files, err := fs.Glob(bases.Files, "built/*.jsonl")
	if err != nil || len(files) < len(rows) {
		t.Fatalf("found %d bases: %v", len(files), err)
	}
	for _, file := range files {
		data, _ := bases.Files.ReadFile(file)
		_, objects, _ := bytes.Cut(data, []byte("\n")) // The first line names the generator.
		for line := range bytes.Lines(objects) {
			if _, err := object.FromJSON(line); err != nil {
				t.Errorf("bases/%s: %v; the kinds are listed in internal/catalog/kinds", file, err)
			}
		}
	}
}
