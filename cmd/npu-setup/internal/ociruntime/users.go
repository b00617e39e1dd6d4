package ociruntime

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// neededByContainers says why containers need our program to stay, or may; "" if none does.
// A shim notes its program in the bundle, and calls it again to signal or delete the container.
func neededByContainers(h host.Host, state string) string {
	const doubt = "containers may need it to stop, and %s; delete it by hand after the node's next reboot"
	if state == "" {
		return fmt.Sprintf(doubt, "containerd does not name its state directory")
	}
	bundles := path.Join(state, "io.containerd.runtime.v2.task")
	if _, err := os.ReadDir(h.Local(bundles)); err != nil {
		return fmt.Sprintf(doubt, bundles+" cannot be read")
	}
	var users []string
	for _, bundle := range h.Glob(bundles + "/*/*") {
		program, err := h.ReadFile(bundle + "/runtime")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Sprintf(doubt, bundle+"/runtime cannot be read")
		}
		if strings.TrimSpace(string(program)) == binary {
			users = append(users, ownerOf(h, bundle))
		}
	}
	if len(users) == 0 {
		return ""
	}
	slices.Sort(users)
	names := strings.Join(slices.Compact(users), ", ")
	return "running containers need it to stop (" + names + "); run remove again when they are gone"
}

// ownerOf names a bundle's pod, or else its container.
func ownerOf(h host.Host, bundle string) string {
	var spec specs.Spec
	_ = json.Unmarshal([]byte(h.Text(bundle+"/config.json")), &spec) // Without it there is no name.
	name := spec.Annotations["io.kubernetes.cri.sandbox-name"]
	if name == "" {
		return "container " + path.Base(bundle)
	}
	return "pod " + cmp.Or(spec.Annotations["io.kubernetes.cri.sandbox-namespace"], "default") + "/" + name
}
