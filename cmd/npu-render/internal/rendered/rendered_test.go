package rendered

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

var (
	before = []File{{"agent/a.yaml", []byte("a: 1\n")}, {"agent/b.yaml", []byte("b: 1\n")}, {"noded/c.yaml", []byte("c: 1\n")}}
	after  = []File{{"agent/a.yaml", []byte("a: 1\n")}, {"agent/b.yaml", []byte("b: 2\n")}, {"driver/d.yaml", []byte("d: 1\n")}}
)

func ok(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// written returns a new directory that holds files.
func written(t *testing.T, files []File) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "clusters", "out")
	_, err := Write(t.Context(), dir, files, false)
	ok(t, err)
	return dir
}

func put(dir, path, text string) error {
	return os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644)
}

func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	ok(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			tree[path] = "not a file"
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		tree[path] = string(data)
		return err
	}))
	return tree
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func describe(changes []Change) (lines []string) {
	for _, c := range changes {
		lines = append(lines, fmt.Sprint(c.Action, " ", c.Path, " ", c.Edited))
	}
	return lines
}

func TestWriteChangesOnlyWhatDiffersAndKeepsOtherFiles(t *testing.T) {
	dir := written(t, before)
	ok(t, put(dir, "agent/mine.yaml", "mine"), put(dir, "OWNERS", "us"))
	stale, err := Check(dir, after)
	ok(t, err)
	changes, err := Write(t.Context(), dir, after, false)
	ok(t, err)
	want := []string{
		"update agent/b.yaml false", "create driver/d.yaml false", "update kustomization.yaml false",
		"remove noded/c.yaml false", "update npu-render.lock false",
	}
	same(t, want, describe(stale))
	same(t, want, describe(changes))

	tree := snapshot(t, written(t, after))
	tree["agent/mine.yaml"], tree["OWNERS"] = "mine", "us"
	same(t, tree, snapshot(t, dir))
	files, err := Read(dir)
	ok(t, err)
	same(t, after, files)
}

func TestACheckoutWithWindowsLineEndsIsCurrent(t *testing.T) {
	dir := written(t, before)
	for path, text := range snapshot(t, dir) {
		if strings.HasSuffix(text, "\n") {
			ok(t, put(dir, path, strings.ReplaceAll(text, "\n", "\r\n")))
		}
	}
	changes, err := Check(dir, before)
	ok(t, err)
	same(t, nil, describe(changes))
}

func TestARefusalNamesItsCauseAndChangesNothing(t *testing.T) {
	lockWith := func(line string) func(string) error {
		return func(dir string) error { return put(dir, LockName, lockPrefix+"1\n"+line+"\n") }
	}
	link := func(target, path string) func(string) error {
		return func(dir string) error {
			return errors.Join(os.RemoveAll(filepath.Join(dir, path)), os.Symlink(target, filepath.Join(dir, path)))
		}
	}
	for _, c := range []struct {
		want   string
		forced bool // --force overrides it
		spoil  func(dir string) error
	}{
		{"edited by hand: agent/a.yaml, noded/c.yaml", true, func(dir string) error {
			return errors.Join(put(dir, "agent/a.yaml", "x"), put(dir, "noded/c.yaml", "x"))
		}},
		{"npu-render.lock:2: an unresolved merge conflict", true, func(dir string) error {
			data, err := os.ReadFile(filepath.Join(dir, LockName))
			return errors.Join(err, put(dir, LockName, strings.Replace(string(data), "\n", "\n<<<<<<< HEAD\n=======\n", 1)+">>>>>>> other\n"))
		}},
		{"choose a new or empty directory", false, func(dir string) error { return os.Remove(filepath.Join(dir, LockName)) }},
		{"driver/d.yaml is in the way", false, func(dir string) error {
			return errors.Join(os.Mkdir(filepath.Join(dir, "driver"), 0o755), put(dir, "driver/d.yaml", "mine"))
		}},
		{"driver is not a directory", false, func(dir string) error { return put(dir, "driver", "mine") }},
		{"driver is a symbolic link", false, link("..", "driver")},
		{"agent/b.yaml is a symbolic link", false, link("../../outside.yaml", "agent/b.yaml")},
		{"npu-render.lock is a symbolic link", false, link("../outside.yaml", LockName)},
		{".npu-render.tmp is a symbolic link", false, link("..", stagingName)},
		{"npu-render.lock:2: expected", false, lockWith(hash([]byte("outside")) + "  ../outside.yaml")},
		{"npu-render.lock:2: expected", false, lockWith(hash(nil) + "  .github/ci.yaml")},
		{`has format "2"`, false, func(dir string) error { return put(dir, LockName, lockPrefix+"2\n") }},
		{"does not start with", false, func(dir string) error { return put(dir, LockName, "") }},
	} {
		t.Run(c.want, func(t *testing.T) {
			dir := written(t, before)
			ok(t, put(dir, "../outside.yaml", "outside"), c.spoil(dir))
			tree := snapshot(t, filepath.Dir(dir))
			if _, err := Write(t.Context(), dir, after, !c.forced); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			same(t, tree, snapshot(t, filepath.Dir(dir)))
			if c.forced {
				_, err := Write(t.Context(), dir, after, true)
				ok(t, err)
				same(t, snapshot(t, written(t, after)), snapshot(t, dir))
			}
		})
	}
}

// countdown is a context that ends after it has been asked a number of times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestAFailureAtAnyStepLeavesTheOldOutputWhole(t *testing.T) {
	for steps := range 5 {
		dir := written(t, before)
		tree := snapshot(t, dir)
		if _, err := Write(&countdown{t.Context(), steps}, dir, after, false); !errors.Is(err, context.Canceled) {
			t.Fatalf("after %d steps: got %v", steps, err)
		}
		same(t, tree, snapshot(t, dir))

		parent := t.TempDir()
		if _, err := Write(&countdown{t.Context(), steps}, filepath.Join(parent, "a", "b"), after, false); !errors.Is(err, context.Canceled) {
			t.Fatalf("after %d steps of a first render: got %v", steps, err)
		}
		same(t, map[string]string{".": "not a file"}, snapshot(t, parent))
	}
}

// killed returns a directory in which a render from before to after was killed.
func killed(t *testing.T, steps int) string {
	t.Helper()
	dir := written(t, before)
	root, err := os.OpenRoot(dir)
	ok(t, err)
	changes, err := directory{root}.plan(after, false)
	ok(t, err)
	if (directory{root}).commit(&countdown{t.Context(), steps}, changes) == nil {
		t.Fatal("the commit was not cut short")
	}
	ok(t, root.Close())
	return dir
}

func TestTheNextRunRepairsAKilledOne(t *testing.T) {
	for steps := range 5 {
		dir := killed(t, steps)
		if _, err := Check(dir, before); !errors.Is(err, errInterrupted) {
			t.Errorf("Check after %d steps: got %v", steps, err)
		}
		_, err := Write(t.Context(), dir, before, false)
		ok(t, err)
		same(t, snapshot(t, written(t, before)), snapshot(t, dir))
	}
}

func TestTheRepairLosesNothingOfARevisionThatWasCheckedOutAfterTheKill(t *testing.T) {
	third := []File{{"agent/b.yaml", []byte("b: 2\n")}, {"driver/d.yaml", []byte("d: 3\n")}, {"other/e.yaml", []byte("e: 1\n")}}
	for _, revision := range [][]File{before, after, third} {
		checkout := written(t, revision)
		for steps := range 5 {
			dir := killed(t, steps)
			for _, tracked := range []string{"agent", "driver", "noded", kustomizationName, LockName} {
				ok(t, os.RemoveAll(filepath.Join(dir, tracked)))
			}
			ok(t, os.CopyFS(dir, os.DirFS(checkout)))
			changes, err := Write(t.Context(), dir, revision, false)
			ok(t, err)
			same(t, nil, describe(changes))
			same(t, snapshot(t, checkout), snapshot(t, dir))
		}
	}
}

func TestAGeneratedManifestThatTheLockFileLacksIsNamedAndGoesOnlyByForce(t *testing.T) {
	dir := written(t, before)
	ok(t, put(dir, "noded/left.yaml", "metadata: {annotations: {npu.openfuyao.com/generated: 'true'}}"))
	changes, err := Check(dir, before)
	ok(t, err)
	if len(changes) != 1 || changes[0].Path != "noded/left.yaml" || !changes[0].Stray {
		t.Errorf("got %+v", changes)
	}
	if _, err := Write(t.Context(), dir, before, false); err == nil || !strings.Contains(err.Error(), "after a merge: noded/left.yaml") {
		t.Errorf("got %v", err)
	}
	_, err = Write(t.Context(), dir, before, true)
	ok(t, err)
	same(t, snapshot(t, written(t, before)), snapshot(t, dir))
}

func TestASecondWriterIsTurnedAway(t *testing.T) {
	dir := written(t, before)
	root, err := os.OpenRoot(dir)
	ok(t, err)
	release, err := directory{root}.claim()
	ok(t, err, root.Close())
	defer release()
	if _, err := Write(t.Context(), dir, after, false); err == nil || !strings.Contains(err.Error(), "another npu-render") {
		t.Errorf("got %v", err)
	}
}

// The sample stands for users' repositories: never change it.
func TestADirectoryInLockFormat1IsReadAndTakenOver(t *testing.T) {
	dir := t.TempDir()
	ok(t, os.CopyFS(dir, os.DirFS(testtool.Root(t, "testdata", "formats", "lock-1"))))
	files, err := Read(dir)
	ok(t, err)
	const namespace = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: npu-system\n"
	same(t, []File{{"namespaces/namespace_npu-system.yaml", []byte(namespace)}}, files)
	_, err = Write(t.Context(), dir, after, false)
	ok(t, err)
	same(t, snapshot(t, written(t, after)), snapshot(t, dir))
}
