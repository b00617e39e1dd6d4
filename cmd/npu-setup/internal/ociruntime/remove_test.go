package ociruntime

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func locked(t *testing.T, tree *hosttree.Host, do func(*step.Run) error) host.Host {
	t.Helper()
	h := host.Host{Root: tree.Root, Log: slog.New(slog.DiscardHandler)}
	if err := step.Locked(t.Context(), h, node.OCIRuntime, func(_ context.Context, r *step.Run) error { return do(r) }); err != nil {
		t.Fatal(err)
	}
	return h
}

// installOn installs a runtime, and records directories as made for the engine's configuration.
func installOn(t *testing.T, tree *hosttree.Host, directories ...string) {
	t.Helper()
	files := map[string][]byte{}
	for _, p := range parts {
		files[p.name()] = []byte("ours")
	}
	locked(t, tree, func(r *step.Run) error {
		r.Entry.Directories = directories
		if err := install(r, files); err != nil {
			return err
		}
		return r.Save()
	})
}

func deleteFiles(t *testing.T, tree *hosttree.Host, inUse string) (h host.Host, left []string) {
	t.Helper()
	h = locked(t, tree, func(r *step.Run) (err error) {
		left, err = (&Removal{inUse: inUse}).DeleteFiles(r)
		return err
	})
	return h, left
}

func TestFilesInUseStayListedAndASecondRunDeletesEverything(t *testing.T) {
	tree := hosttree.New(t)
	installOn(t, tree)
	tree.File(trialDir+"/root/npu-setup", "")
	h, left := deleteFiles(t, tree, "in use")
	if len(left) != len(parts) || left[0] != binary+": in use" || h.Text(binary) != "ours" {
		t.Errorf("the first run left %q", left)
	}
	_, left = deleteFiles(t, tree, "")
	record, err := hostrecord.Read(tree.Root)
	if len(left) > 0 || len(record.Steps) > 0 || err != nil {
		t.Errorf("the second run left %q and the record %v, %v", left, record, err)
	}
	for _, dir := range []string{path.Dir(ascend.RuntimeDir), path.Dir(BaseList), trialDir} {
		if h.Exists(dir) {
			t.Errorf("%s is left", dir)
		}
	}
}

func TestRemovalPutsBackOrKeepsWhatIsTheUsersAndListsWhatStays(t *testing.T) {
	tree := hosttree.New(t).File(binary, "the site's build")
	installOn(t, tree, "/etc/empty", "/etc/empty/conf.d", "/etc/used")
	tree.File(BaseList+"~", "/opt/site").File("/etc/used/site.toml", "").File("/etc/empty/conf.d/ours", "").
		File(ascend.RuntimeLogDir+"/runtime-run.log", "")
	locked(t, tree, func(r *step.Run) error {
		if err := r.Remove("/etc/empty/conf.d/ours"); err != nil {
			return err
		}
		return r.WriteFile(BaseList, []byte("/opt/site"), 0o440)
	})
	h, left := deleteFiles(t, tree, "")
	want := []string{
		BaseList + ": it has been edited", ascend.RuntimeLogDir + ": the runtime's logs",
		"/etc/used: npu-setup made it, and it now holds other files",
	}
	if diff := cmp.Diff(want, left); diff != "" {
		t.Error(diff)
	}
	got := fmt.Sprintln(h.Text(binary), h.Text(BaseList), h.Exists(Mounter), h.Exists("/etc/empty"))
	if got != "the site's build /opt/site false false\n" {
		t.Errorf("the runtime, base.list, and whether a helper and an empty directory exist: %s", got)
	}
}

func TestContainersUnderOurRuntimeAreNamedAndDoubtKeepsTheFiles(t *testing.T) {
	const bundles = "/run/c/io.containerd.runtime.v2.task"
	const pod = `{"annotations": {"io.kubernetes.cri.sandbox-namespace": "ml", "io.kubernetes.cri.sandbox-name": "train-0"}}`
	others := func() *hosttree.Host {
		return hosttree.New(t).File(bundles+"/k8s.io/runc/runtime", "").File(bundles+"/k8s.io/kata/config.json", pod)
	}
	ours := others().File(bundles+"/moby/abc/runtime", binary)
	for _, container := range []string{"/k8s.io/sandbox", "/k8s.io/main"} {
		ours.File(bundles+container+"/runtime", binary).File(bundles+container+"/config.json", pod)
	}
	for _, c := range []struct {
		tree        *hosttree.Host
		state, want string
	}{
		{others(), "/run/c", ""},
		{ours, "/run/c", "running containers need it to stop (container abc, pod ml/train-0); run remove again"},
		{others(), "", "containers may need it to stop, and containerd does not name"},
		{others(), "/run/elsewhere", "containers may need it to stop, and /run/elsewhere/"},
		{others().File(bundles+"/k8s.io/odd/runtime/x", ""), "/run/c", "containers may need it to stop, and " + bundles + "/k8s.io/odd"},
	} {
		got := neededByContainers(host.Host{Root: c.tree.Root}, c.state)
		unexpected := c.want == "" && got != ""
		if !strings.HasPrefix(got, c.want) || unexpected {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
