package survey

import (
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/makeself"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file checks the installed Ascend runtime.

// releaseWithList matches the archive of a release up to 26.0.
var releaseWithList = regexp.MustCompile(`(?i)^ascend-docker-runtime_v?(\d\.|26\.0\.)`)

func mountAllowList(m *machine) Finding {
	dir, program := path.Split(ociruntime.Mounter)
	cli, err := readStart(os.DirFS(m.Local(dir)), program, makeself.MaxMember)
	if err != nil {
		return notSettled("npu-setup has installed no " + program)
	}
	if ociruntime.HasBuiltInList(cli) {
		if ociruntime.MayMount(cli, ascend.DCMIDir) {
			return confirmed("it has the words, and the entry " + ascend.DCMIDir)
		}
		return refuted("it has the words, and no entry " + ascend.DCMIDir)
	}
	return m.inContainers(m.setupPods("runtime"), "it lacks the words, and its release is not known", func(c container) Finding {
		names := baseNames(c.payload())
		if i := slices.IndexFunc(names, releaseWithList.MatchString); i >= 0 {
			return refuted("that of " + names[i] + " lacks the words")
		}
		return notSettled("it lacks the words, and may be of a later release")
	})
}

// defaultTrial goes by the record. A runtime that was the default before npu-setup came has had no trial.
func defaultTrial(m *machine) Finding {
	entry := m.step(catalog.OCIRuntime)
	switch {
	case strings.Contains(entry.Message, ociruntime.TrialFailed):
		return refuted("runc has run it, and the runtime has not")
	case entry.Tried != "":
		return confirmed("the runtime has run it")
	}
	return notSettled("npu-setup has not tried the runtime here")
}
