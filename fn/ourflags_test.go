package fn_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/fn/internal/release"
)

// test/released keeps that list equal to what the built programs take.
func TestOurProgramsFlagsAreThoseThatTheyTake(t *testing.T) {
	t.Parallel()
	listed := string(read(t, testdata, "released", "commands.txt"))
	for _, program := range []*release.Program{release.Agent, release.SetupDriver, release.SetupRuntime, release.SetupMindIO} {
		command := strings.Join(append([]string{program.Binary}, program.Command...), " ")
		var want []string
		for line := range strings.Lines(listed) {
			owner, flag, _ := strings.Cut(strings.TrimSpace(line), " --")
			// npu-setup's own flags reach its commands, apart from --version.
			inherited := owner == program.Binary && !strings.HasPrefix(flag, "version")
			applies := owner == command || inherited
			if flag != "" && applies {
				want = append(want, flag)
			}
		}
		got := release.Flags(program.Flags).Names()
		if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%s (-takes +listed):\n%s", command, diff)
		}
	}
}
