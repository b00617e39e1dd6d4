package adopt

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"mvdan.cc/sh/v3/syntax"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// The backup's files. The first three, in this order, are the way back.
const (
	fileCreated  = "created.yaml"
	fileReplaced = "replaced.yaml"
	fileDeleted  = "deleted.yaml"
	filePolicy   = "old-policy.yaml"
	fileNodes    = "nodes.yaml"
)

// backup is the cluster before a run. Every run writes its own, and none is overwritten.
type backup struct {
	dir   string
	files map[string][]*kube.Object
	// nodes become a file only when the backup is saved, so that a plan holds no second copy of a fleet.
	nodes []stack.Node
	// late is set if an earlier run has already changed the cluster.
	late bool
}

func (a *adopter) newBackup(now time.Time) *backup {
	b := &backup{
		dir:   filepath.Join(a.BackupDir, "npu-adopt-"+now.UTC().Format("20060102-150405.000")),
		files: map[string][]*kube.Object{}, nodes: a.stack.Nodes, late: a.stack.Installed(),
	}
	remade := map[kinds.ID]bool{}
	for _, want := range a.Rendered.Objects {
		if ref := kinds.IDOf(want); a.live[ref] != nil && mustRecreate(want, a.live[ref]) {
			remade[ref] = true
			b.files[fileCreated] = append(b.files[fileCreated], stub(want.GetAPIVersion(), ref))
		}
	}
	for _, object := range a.touched() {
		file := fileReplaced
		switch {
		case object == a.policy:
			file = filePolicy
		case object == a.operator, object == a.discovery:
			object = beforeStop(object)
		case a.isRemoved(kinds.IDOf(object)), remade[kinds.IDOf(object)]:
			file = fileDeleted
		}
		b.files[file] = append(b.files[file], restorable(object))
	}
	// Of what is new, only workloads: the rest does no harm, and deleting a namespace or CRD would.
	for _, w := range a.wanted {
		if a.verb(w.ID()) == "create" {
			b.files[fileCreated] = append(b.files[fileCreated], stub(w.GetObjectKind().GroupVersionKind().GroupVersion().String(), w.ID()))
		}
	}
	return b
}

func stub(apiVersion string, ref kinds.ID) *kube.Object {
	object := &kube.Object{}
	object.SetAPIVersion(apiVersion)
	object.SetKind(ref.Kind)
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}

// restorable drops what the server sets. Owners go too: an object restored with
// a reference to a policy that has been deleted would be collected at once.
func restorable(object *kube.Object) *kube.Object {
	object = object.DeepCopy()
	unstructured.RemoveNestedField(object.Object, "status")
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "ownerReferences"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", stack.Adopting)
	return object
}

// save leaves either the whole backup or nothing.
func (b *backup) save(context.Context, *plan.Progress) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("saving the backup, so nothing was changed: %w", err)
		}
	}()
	if err := os.MkdirAll(filepath.Dir(b.dir), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(b.dir), ".npu-adopt-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }() // Gone already, after the rename.
	for _, n := range b.nodes {
		object := stub("v1", kinds.ID{Kind: "Node", Name: n.Name})
		object.SetLabels(n.Labels)
		object.SetAnnotations(n.Annotations)
		b.files[fileNodes] = append(b.files[fileNodes], object)
	}
	for name, objects := range b.files {
		var stream bytes.Buffer
		for _, object := range objects {
			text, err := yaml.Marshal(object.Object)
			if err != nil {
				return err
			}
			stream.WriteString("---\n")
			stream.Write(text)
		}
		if err := os.WriteFile(filepath.Join(staging, name), stream.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return os.Rename(staging, b.dir)
}

func (b *backup) wayBack() plan.Note {
	note := plan.Note{Text: "To go back, with GitOps paused. The stack's pods restart; jobs go on:"}
	if len(b.files[filePolicy]) > 0 {
		note.Text = "To go back, before the old policy is deleted and with GitOps paused. The stack's pods restart; jobs go on:"
	}
	dir := b.dir
	if b.late {
		note.Text = "To go back, use the first run's backup, and skip a file that it lacks. The stack's pods restart; jobs go on:"
		dir = "FIRST-BACKUP"
	}
	var commands strings.Builder
	for _, step := range []struct{ verb, file string }{
		{"delete --ignore-not-found --cascade=foreground", fileCreated}, {"replace", fileReplaced}, {"create", fileDeleted},
	} {
		mayExist := b.late || len(b.files[step.file]) > 0
		if path, err := syntax.Quote(filepath.Join(dir, step.file), syntax.LangBash); err == nil && mayExist {
			fmt.Fprintf(&commands, "kubectl %s -f %s\n", step.verb, path)
		}
	}
	note.Snippet = commands.String()
	return note
}
