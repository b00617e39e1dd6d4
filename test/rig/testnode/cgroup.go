package testnode

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// newControlGroup makes a group below the test's own, so that runc needs no other.
func newControlGroup(t testing.TB) string {
	t.Helper()
	mounts, _ := os.ReadFile("/proc/self/mounts") // Without these files nothing matches.
	groups, _ := os.ReadFile("/proc/self/cgroup")
	top, own := regexp.MustCompile(`(\S+) cgroup2 `).FindSubmatch(mounts), regexp.MustCompile(`(?m)^0::(.*)`).FindSubmatch(groups)
	if top == nil || own == nil {
		testtool.Unavailable(t, errors.New("the containers need cgroup2 to be mounted"))
	}
	group, err := os.MkdirTemp(filepath.Join(string(top[1]), string(own[1])), "npu-node-")
	if err != nil {
		testtool.Unavailable(t, fmt.Errorf("the containers need a control group, and root to make it: %w", err))
	}
	t.Cleanup(func() {
		left, _ := filepath.Glob(group + "/*/cgroup.procs") // The pattern is sound.
		for _, file := range append(left, group+"/cgroup.procs") {
			if err := os.Remove(filepath.Dir(file)); err != nil {
				t.Error(err)
			}
		}
	})
	return group
}
