package rendered

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// LockName is the file that marks a directory as rendered. It does not end in
// .yaml, so no deployer takes it for a manifest.
const LockName = "npu-render.lock"

const (
	lockPrefix = "# npu-render lock, format "
	lockFormat = "1"
)

// lock holds the hash of each file that was written, by path. On disk it is one
// line a file, which merges well and which "sha256sum -c" reads.
type lock map[string]string

// hash ignores carriage returns at line ends, which Git adds on Windows.
func hash(data []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))))
}

func (l lock) paths() []string { return slices.Sorted(maps.Keys(l)) }

func (l lock) encode() []byte {
	text := []byte(lockPrefix + lockFormat + "\n# The files that npu-render wrote here. Commit this file, and do not edit it.\n")
	for _, path := range l.paths() {
		text = fmt.Appendf(text, "%s  %s\n", l[path], path)
	}
	return text
}

// parseLock reads a lock file. With force it reads through a merge conflict, and
// takes the files of both sides.
func parseLock(data []byte, force bool) (lock, error) {
	text, err := unicode.UTF8BOM.NewDecoder().Bytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", LockName, err)
	}
	lines := strings.Split(string(text), "\n")
	format, ok := strings.CutPrefix(strings.TrimSpace(lines[0]), lockPrefix)
	if !ok {
		return nil, fmt.Errorf("%s does not start with %q; restore it from version control", LockName, lockPrefix+lockFormat)
	}
	if format != lockFormat {
		return nil,
			fmt.Errorf("%s has format %q, and this npu-render reads format %s; use the newer version that wrote it", LockName, format, lockFormat)
	}
	entry, marker := regexp.MustCompile(`^([0-9a-f]{64})  (.+)$`), regexp.MustCompile(`^[<=>|]{7}`)
	l := lock{}
	for i, line := range lines {
		line = strings.TrimSpace(line)
		switch match := entry.FindStringSubmatch(line); {
		case line == "" || line[0] == '#':
		case marker.MatchString(line):
			if !force {
				return nil, fmt.Errorf("%s:%d: an unresolved merge conflict; resolve the policy, then render with --force", LockName, i+1)
			}
		case match == nil || !validPath(match[2]):
			return nil, fmt.Errorf("%s:%d: expected a SHA-256 and the path of a YAML file in this directory; "+
				"restore the file from version control", LockName, i+1)
		default:
			l[match[2]] = match[1]
		}
	}
	return l, nil
}

// validPath reports whether we could have written path: a YAML file inside the
// directory, and nothing hidden such as .git.
func validPath(path string) bool {
	return fs.ValidPath(path) && strings.HasSuffix(path, ".yaml") &&
		!strings.Contains("/"+path, "/.") && !strings.ContainsAny(path, `\:`)
}
