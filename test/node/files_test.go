//go:build nodesuite

package node

import (
	"maps"
	"slices"
	"strings"
)

// fileTree describes each file of the node's disk, by path.
type fileTree map[string]string

// busy are the paths that the node's own services write to all the time.
var busy = []string{
	"/var/lib/containerd", "/var/lib/kubelet", "/var/lib/cni", "/var/lib/systemd", "/var/lib/nodevm",
	"/var/log/journal", "/var/log/pods", "/var/log/containers", "/var/log/wtmp", "'*/tmp/systemd-private-*'",
	"'/tmp/runc-process*'", // Each exec probe has one while it runs.
}

// files knows a file by its type, mode, owner and link target. Under /etc it adds the content, since a file there may be put back as it
// was; elsewhere the size and the time of the last write, which are far cheaper to get.
func (s *site) files() fileTree {
	s.t.Helper()
	listing := s.onNode(`find / -xdev \( -path ` + strings.Join(busy, " -o -path ") + ` \) -prune -o \
		-type f ! -path '/etc/*' -printf '%p\t%M %U:%G %s %T@\n' -o -printf '%p\t%M %U:%G %l\n'
		find /etc -type f -exec md5sum {} + | sed -E 's/^(\w+)  (.*)/\2\t\1/'`)
	tree := fileTree{}
	for line := range strings.Lines(listing) {
		path, description, _ := strings.Cut(line, "\t")
		tree[path] += description
	}
	return tree
}

// changedSince lists the paths that were added, changed or removed.
func (now fileTree) changedSince(before fileTree) []string {
	both := maps.Clone(before)
	maps.Copy(both, now)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool { return now[path] == before[path] })
}
