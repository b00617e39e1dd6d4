package build

import (
	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/policy"
)

// Dialect is the kind of command line that a workload's program reads: ours,
// MindCluster's, Volcano's or unknown.
type Dialect struct {
	// forked is true of someone else's build of one of Volcano's programs.
	forked bool
	// program lists the flags. It is nil for Unknown.
	program *release.Program
}

// Unknown is for a program whose flags are not listed. The user's are passed on
// unchecked, its tag is not read, and the base's probes stay.
var Unknown = Dialect{}

// FlagsOf is the dialect of a program whose flags are listed.
func FlagsOf(program *release.Program) Dialect { return Dialect{program: program} }

// Program returns the list of its flags, or nil.
func (d Dialect) Program() *release.Program { return d.program }

func (d Dialect) isListed() bool      { return d.program != nil }
func (d Dialect) isOurs() bool        { return d.isListed() && d.program.Ours }
func (d Dialect) isVendors() bool     { return d.isListed() && !d.program.Ours }
func (d Dialect) isVolcano() bool     { return d.isVendors() && d.program.Volcano }
func (d Dialect) isMindCluster() bool { return d.isVendors() && !d.program.Volcano }

// isUpstream is true of a program of Volcano's that MindCluster does not build.
func (d Dialect) isUpstream() bool { return d.isVolcano() && d.program.Upstream }

// releaseIn returns the release of MindCluster that the program comes from in a stack of some release.
func (d Dialect) releaseIn(stack release.Version) release.Version {
	if d.isListed() {
		return d.program.For(stack)
	}
	return stack
}

// flagName spells a flag's name as the program's list does.
func (d Dialect) flagName(written string) string {
	if d.isListed() {
		return cmdline.Name(d.program, written)
	}
	return written
}

// shell runs a commandSpec's script. Every flavour of MindCluster's images has bash; Volcano's may lack it.
func (d Dialect) shell() string {
	if d.isMindCluster() {
		return "/bin/bash"
	}
	return "/bin/sh"
}

// version is the version that the program's flags go by. Ours go by none.
func (d Dialect) version(v Versions) release.Version {
	switch {
	case d.isVolcano():
		return v.Volcano
	case d.isMindCluster():
		return v.MindCluster
	}
	return release.Version{}
}

// dialectIn returns the workload's dialect under a policy.
func (w *Workload) dialectIn(spec *policy.Spec) Dialect {
	dialect := w.Dialect
	dialect.forked = w.Forked != nil && w.Forked(spec)
	return dialect
}
