//go:build nodesuite

package node

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

var uninstall = fmt.Sprint("kubectl npu uninstall --apply --timeout ", nodevm.Patience)

const nodeIsClean = nodevm.Name + ": clean,"

func (s *site) uninstall() {
	s.isCleanApartFrom(s.Run(uninstall, nodeIsClean))
}

// uninstallDefaultRuntime has a bystander in the way: a pod that names no runtime, and so runs under ours and needs it in order to stop.
func (s *site) uninstallDefaultRuntime() {
	equal(s, "whether a new pod runs under the Ascend runtime", s.startBystander(), true)
	first := s.Start(uninstall).Exits(1, nodevm.Name+": unfinished")
	s.stillRuns(bystander)
	s.deletePod(bystander)
	second := s.Run(uninstall, nodeIsClean)

	// What the first run left on the node does not count. Its list of the mounts' directories does.
	first = regexp.MustCompile(`(?m)^.*: leaves .*$`).ReplaceAllString(first, "")
	s.isCleanApartFrom(first + second)
}

// isCleanApartFrom fails if the node differs from the clean one by anything that the command's output does not list.
func (s *site) isCleanApartFrom(output string) {
	s.t.Helper()
	listed, now := s.listedPaths(output), s.files()
	unlisted := slices.DeleteFunc(now.changedSince(s.clean), func(changed string) bool {
		_, existed := s.clean[changed]
		return slices.ContainsFunc(listed, func(path string) bool {
			isNewParent := !existed && strings.HasPrefix(path, changed+"/")
			return changed == path || strings.HasPrefix(changed, path+"/") || isNewParent
		})
	})
	equal(s, "the changed files that the command did not list", unlisted, nil)
	equal(s, "the runtime's directory", now[ascend.RuntimeDir], "")
	equal(s, "our units", s.onNode("systemctl list-units --all --no-legend 'npu-setup*'"), "")

	n := s.node()
	equal(s, "the labels", slices.Sorted(maps.Keys(n.Labels)), []string{
		"beta.kubernetes.io/arch", "beta.kubernetes.io/os", corev1.LabelArchStable, corev1.LabelHostname, corev1.LabelOSStable,
	})
	equal(s, "NPUReady", condition(n, node.ConditionReady), corev1.NodeCondition{})
	s.Start("kubectl npu uninstall").Exits(4)
	equal(s, "whether a new pod runs under the Ascend runtime", s.startBystander(), false)
}

var (
	// listedPath matches "leaves PATH: why", and the lines of the mounts' directories.
	listedPath = regexp.MustCompile(`(?m)(?:: leaves|^ ) +(/[^\s:]+): `)
	// listedPackages matches the packages that the driver's build needed.
	listedPackages = regexp.MustCompile(`: leaves .* apt-get install -y (.*)`)
)

// listedPaths returns the paths that the output names, and the files of what it names in words.
func (s *site) listedPaths(output string) (paths []string) {
	for _, match := range listedPath.FindAllStringSubmatch(output, -1) {
		paths = append(paths, match[1])
	}
	if match := listedPackages.FindStringSubmatch(output); match != nil {
		paths = append(paths, strings.Fields(s.onNode("for file in $(dpkg -L "+match[1]+"); do [ -d $file ] || echo $file; done"))...)
	}
	for words, files := range map[string][]string{
		// The real installer makes vnpu.cfg. Its stand-in leaves that to npu-smi.
		"leaves driver ": append(slices.Collect(maps.Keys(wire.DriverFiles(ascend.InstallRoot, oldDriver))), ascend.InstallRoot, "/etc/vnpu.cfg"),
		"ran apt-get ":   {"/var/lib/apt", "/var/lib/dpkg", "/var/cache/apt", "/var/log/apt", "/var/log/dpkg.log"},
		"ran groupadd ":  {"/etc/group", "/etc/group-", "/etc/gshadow", "/etc/gshadow-"},
		"ran useradd ": {
			"/etc/passwd", "/etc/passwd-", "/etc/shadow", "/etc/shadow-", "/etc/subuid", "/etc/subuid-", "/etc/subgid", "/etc/subgid-",
			"/home/HwHiAiUser", "/var/log/faillog", "/var/log/lastlog",
		},
	} {
		if strings.Contains(output, words) {
			paths = append(paths, files...)
		}
	}
	return paths
}
