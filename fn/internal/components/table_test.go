package components

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/bases"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

func TestEachCatalogueEntryHasOneRowAndEachRowAnEntry(t *testing.T) {
	var inCatalogue, inRows []catalog.Name
	for _, component := range catalog.All() {
		inCatalogue = append(inCatalogue, component.Name)
		if component.Jobs.Restart == "" || component.Jobs.Removal == "" {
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
			if w == nil || len(w.Main.Command) == 0 {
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
