package engine

import (
	"regexp"
	"slices"
	"strconv"

	conf "github.com/npu-render/npu-render/cmd/npu-setup/internal/containerdconf"
)

// version is a program's major, minor and patch number.
type version []int

var versionPattern = regexp.MustCompile(`(\d+)\.(\d+)\.(\d+)`)

// parseVersion reads the first version in a text, such as "v1.7.3-k3s1"; nil if there is none.
func parseVersion(text string) (v version) {
	match := versionPattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	for _, digits := range match[1:] {
		number, _ := strconv.Atoi(digits)
		v = append(v, number)
	}
	return v
}

// within reports whether from <= v < to.
func (v version) within(from, to version) bool {
	return slices.Compare(v, from) >= 0 && slices.Compare(v, to) < 0
}

// isVersion1 reports whether this is containerd 1.x, where an imported file replaces a
// plugin's whole section and any handler table removes the built-in one.
func (e *Engine) isVersion1() bool {
	return parseVersion(e.Live.Version).within(version{1}, version{2})
}

// dumpVerb is the config command that shows what the daemon will use. In 2.0.0 to 2.0.5,
// dump skips the plugins' migrations; later in 2.0 the two commands are the same.
func (e *Engine) dumpVerb() string {
	if parseVersion(e.Live.Version).within(version{2, 0}, version{2, 1}) {
		return "migrate"
	}
	return "dump"
}

// sectionVersion is the configuration version under whose names containerd looks for handlers in files[i].
func (e *Engine) sectionVersion(files []file, i int) int {
	table := files[i].table()
	declared := table.Version(files[0].table().Version(1))
	if e.isVersion1() {
		return declared
	}
	// 2.0 to 2.2 migrate the merged files from the last version above 1 that any declares, and not at all without one.
	if parseVersion(e.Live.Version).within(version{2, 0}, version{2, 3}) {
		merged := 3
		for _, f := range files {
			if v := f.table().Version(1); v > 1 {
				merged = v
			}
		}
		if merged >= 3 {
			return merged
		}
	}
	// 2.x also honours the later names in a version 1 file. A second section would hide that one.
	if declared == 1 {
		for _, later := range []int{3, 2} {
			if table.Table(conf.Section(later)[:2]...) != nil {
				return later
			}
		}
	}
	return declared
}
