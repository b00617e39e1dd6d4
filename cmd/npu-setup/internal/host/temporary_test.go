package host

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestWritersOfOnePathTakeTurnsAndLeaveNothingBehind(t *testing.T) {
	const size = 1000
	for name, tree := range map[string]*hosttree.Host{
		"after a crash":   hosttree.New(t).File("dir/.status.npu-setup~", "half"),
		"in no directory": hosttree.New(t),
	} {
		var writers sync.WaitGroup
		for _, letter := range []string{"a", "b", "c", "d"} {
			writers.Go(func() {
				for range 10 {
					err := WriteAtomically(tree.Path("dir/status"), strings.NewReader(strings.Repeat(letter, size)), 0o644, nil)
					text, _ := os.ReadFile(tree.Path("dir/status"))
					whole := len(text) == size && strings.Trim(string(text), string(text[0])) == ""
					if err != nil || !whole {
						t.Errorf("%s: %v, and the file has %d bytes", name, err, len(text))
					}
				}
			})
		}
		writers.Wait()
		if entries, _ := os.ReadDir(tree.Path("dir")); len(entries) != 1 {
			t.Errorf("%s: the directory holds %v", name, entries)
		}
	}
}
