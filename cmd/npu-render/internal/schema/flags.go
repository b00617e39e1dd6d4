package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

var errReleaseUnused = errors.New("--release is for a section's flags, as in devicePlugin.flags")

// listFlags lists the flags of the program whose field of that name is at a path. For any other path it is "".
func listFlags(path []string, release string) (string, error) {
	if len(path) < 2 || path[len(path)-1] != "flags" {
		return "", nil
	}
	section := strings.TrimPrefix(strings.Join(path[1:len(path)-1], "."), "pools.")
	program, err := fn.ProgramOf(node.Component(section), release)
	if err != nil {
		return "", err
	}
	width := 0
	for _, flag := range program.Flags {
		width = max(width, len(flag.Name))
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\nFlags of %s\n", strings.TrimSpace(program.Binary+" "+program.Version))
	for _, flag := range program.Flags {
		fmt.Fprintf(&b, "  %-*s  %s\n", width, flag.Name, flag.Accepts)
	}
	return b.String(), nil
}
