package ociruntime

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

const (
	libraries = "/usr/local/Ascend/driver/lib64"
	// olderCLI has what the compiler makes of the list and its message, up to release 26.0.1.
	olderCLI = "\x00" + libraries + "\x00\x00\x00/usr/local/dcmi\x00\x00failed to check whiteList value: %s.\x00"
)

func TestEntriesThatExistAreCheckedAndTakingOneOutEndsItsRefusal(t *testing.T) {
	for name, c := range map[string]struct {
		entry, cli string
		// writable is a directory that its group may write.
		writable         string
		refusal, warning string
	}{
		"one on the built-in list":      {entry: libraries + "/", cli: olderCLI},
		"one that does not exist":       {entry: "/opt/gone", cli: olderCLI},
		"an empty line":                 {entry: "\n", cli: olderCLI, refusal: "line 2 of " + BaseList + " is empty"},
		"a comment":                     {entry: "# /opt/site", cli: olderCLI},
		"one off the built-in list":     {entry: "/opt/site", cli: olderCLI, refusal: "built-in list, and /opt/site is not one"},
		"a parent of one on the list":   {entry: "/usr/local", cli: olderCLI, refusal: "built-in list"},
		"a release without that list":   {entry: "/opt/site"},
		"a writable parent":             {entry: "/opt/site", writable: "/opt", refusal: "/opt may be written by its group"},
		"a writable entry":              {entry: "/opt/site", writable: "/opt/site", refusal: "/opt/site may be written"},
		"a symlink for a parent":        {entry: "/opt/link/a.so", refusal: "/opt/link is a symlink"},
		"a character that it rejects":   {entry: "/opt/c++", refusal: "has a character other than"},
		"a symlink":                     {entry: "/opt/link", warning: "/opt/link is a symlink"},
		"a directory with a symlink in": {entry: "/srv", warning: "/srv/lib/a.so is a symlink"},
	} {
		tree := hosttree.New(t).File(libraries+"/libdcmi.so", "").File("/opt/site/a.so", "").File("/opt/c++/a", "").
			Symlink("/opt/link", "/opt/site").Symlink("/srv/lib/a.so", "/opt/site/a.so")
		if c.writable != "" {
			if err := os.Chmod(tree.Path(c.writable), 0o775); err != nil {
				t.Fatal(err)
			}
		}
		h := host.Host{Root: tree.Root}
		warning, err := checkMounts(h, []byte(libraries+"\n"+c.entry), []byte(c.cli))
		got := step.OutcomeOf(step.Ready("%s", warning), err)
		want := step.Ready("%s", c.warning)
		if c.refusal != "" {
			want = step.Ended(node.StepUnsupported, "%s", c.refusal)
		}
		unexpected := want.Message == "" && got.Message != ""
		if got.State != want.State || !strings.Contains(got.Message, want.Message) || unexpected {
			t.Errorf("%s: got %s", name, got)
		}
		if warning, err := checkMounts(h, []byte(libraries+"\n"), []byte(c.cli)); warning != "" || err != nil {
			t.Errorf("%s, without the entry: got %q, %v", name, warning, err)
		}
	}
}

func TestAMountListMayHave128Lines(t *testing.T) {
	h := host.Host{Root: hosttree.New(t).Root}
	if _, err := checkMounts(h, []byte(strings.Repeat("\n", 128)), nil); err != nil {
		t.Error(err)
	}
	if _, err := checkMounts(h, []byte(strings.Repeat("\n", 129)), nil); err == nil || !strings.Contains(err.Error(), "shorten it") {
		t.Errorf("got %v", err)
	}
}
