package survey

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/makeself"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file checks the installed Ascend runtime.

// releaseWithList matches the archive of a release up to 26.0.
var releaseWithList = regexp.MustCompile(`(?i)^ascend-docker-runtime_v?(\d\.|26\.0\.)`)

func mountAllowList(m *machine) Finding {
	const program = "ascend-docker-cli"
	cli, err := readStart(os.DirFS(m.Local(ascend.RuntimeDir)), program, makeself.MaxMember)
	if err != nil {
		return notSettled("npu-setup has installed no " + program)
	}
	if bytes.Contains(cli, []byte("failed to check whiteList value")) {
		if bytes.Contains(cli, []byte(ascend.DCMIDir+"\x00")) {
			return confirmed("it has the words, and the entry " + ascend.DCMIDir)
		}
		return refuted("it has the words, and no entry " + ascend.DCMIDir)
	}
	return m.inContainers(m.installers("runtime"), "it lacks the words, and its release is not known", func(c container) Finding {
		names := baseNames(c.payload())
		if i := slices.IndexFunc(names, releaseWithList.MatchString); i >= 0 {
			return refuted("that of " + names[i] + " lacks the words")
		}
		return notSettled("it lacks the words, and may be of a later release")
	})
}

// defaultTrial goes by the record: the runtime becomes the default only after it has run the trial's container.
func defaultTrial(m *machine) Finding {
	entry := m.step(catalog.OCIRuntime)
	wanted := slices.ContainsFunc(m.installers("runtime"), func(p host.Process) bool { return slices.Contains(p.Args(), "--default=true") })
	switch {
	case strings.Contains(entry.Message, "does not run a container that runc runs"):
		return refuted("runc has run it, and the runtime has not")
	case wanted && entry.State == node.StepReady:
		return confirmed("the runtime is the default")
	}
	return notSettled("the runtime has not been made the default")
}
