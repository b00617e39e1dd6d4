package version

import (
	"runtime/debug"
	"testing"
)

func TestTheLinkerWinsOverBuildInformation(t *testing.T) {
	recorded := func(v string) *debug.BuildInfo { return &debug.BuildInfo{Main: debug.Module{Version: v}} }
	for _, c := range []struct {
		name, linked string
		info         *debug.BuildInfo
		want         string
	}{
		{"release build", "v1.2.3", recorded("v1.0.0"), "v1.2.3"},
		{"go install", "", recorded("v1.0.0"), "v1.0.0"},
		{"build outside Git", "", recorded("(devel)"), "dev"},
		{"no version recorded", "", recorded(""), "dev"},
		{"no build information", "", nil, "dev"},
	} {
		if got := choose(c.linked, c.info); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
