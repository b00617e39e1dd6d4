package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// warn calls out what needs attention although the node may work.
func (in *inspection) warn() {
	row, pool := in.row, in.pool
	in.warnOfUpgrade()
	in.warnOfSteps()
	in.warnOfEvidence()
	in.warnOfOldAgent()
	in.warnOfK0s()
	if len(row.Warnings) > 0 && row.Reason != Code(node.ReasonNetworkNotReady) {
		f := finding{severity: Warning, code: codeCardWarning, message: "has working cards with a notice: " + describeFaults(row.Warnings)}
		noticed := slices.DeleteFunc(slices.Clone(row.Devices), func(c Card) bool { return !c.usable() })
		f.meaning, f.next = noticed.advice()
		in.addFinding(f)
	}
	// Where the resource names differ too, the agent reports ChipMismatch.
	bothKnown := row.Chip != "" && pool.Chip != ""
	if bothKnown && row.Chip != pool.Chip && row.Reason != Code(node.ReasonChipMismatch) {
		in.add(Warning, codeChipDiffers, fmt.Sprintf("has the chip %s, and pool %s is for %s", row.Chip, pool.Name, pool.Chip))
	}
	if row.Drifted {
		in.addFinding(finding{
			severity: Warning, code: codePoolDrift, message: "was initialised under other settings of pool " + row.Pool,
			next: fmt.Sprintf("%s; or, if it needs nothing, kubectl annotate node %s --overwrite %s=%s",
				codePoolDrift.next(), glossary.Node, node.AnnotationPoolHash, pool.Hash),
		})
	}
}

func (in *inspection) warnOfUpgrade() {
	row := in.row
	if in.n.HeldByUpgrade() {
		in.add(Warning, CodeUpgradeUnfinished, "is held by an upgrade")
		return
	}
	in.warnOfLayout()
	if in.n.UpgradePending() {
		in.add(Warning, codeUpgradePending, fmt.Sprintf("has driver %s, and the policy names %s", row.DriverInstalled, row.DriverDesired))
	}
	if maintenance := Code(node.ReasonMaintenance); row.Maintenance && row.Reason != maintenance {
		in.add(Warning, maintenance, "is labelled for maintenance, so it runs no device plugin")
	}
}

func (in *inspection) warnOfEvidence() {
	unreadable := in.reports.unreadable
	if err := in.base[in.n.Name].err; err != nil {
		key := ascend.KeyIn(in.n.Annotations, deviceinfo.BaseAnnotation)
		unreadable = append(slices.Clip(unreadable), "annotation "+key+" is no evidence: "+err.Error())
	}
	if _, written := in.n.Annotations[node.AnnotationReport]; written && !in.n.Reported {
		unreadable = append(slices.Clip(unreadable), "annotation "+node.AnnotationReport+" is no evidence: it is not the agent's JSON")
	}
	for _, message := range unreadable {
		in.add(Warning, codeNoEvidence, message)
	}
}

// warnOfOldAgent names the fields of the policy that the node's agent does not know.
func (in *inspection) warnOfOldAgent() {
	if !in.n.Reported || in.n.Report.Version > 0 {
		return
	}
	severity, field := Warning, ""
	switch settings := in.pool.Settings; {
	case in.AgentIgnoresSharing(in.n):
		// Its image cannot run the sharing pod either, so no new device plugin would ever start.
		severity, field = Error, "sharing"
	case settings.NetworkRequired:
		field = "network.required"
	case settings.Plugin != node.PluginDefault:
		field = string(settings.Plugin)
	case settings.Disabled:
		field = "enabled"
	default:
		return
	}
	in.add(severity, codeAgentOutdated, fmt.Sprintf("runs an agent that ignores %s of pool %s", field, cmp.Or(in.row.Pool, node.DefaultPool)))
}

// warnOfK0s comes before the upgrade, because no pod can repair a node whose k0s does not start.
func (in *inspection) warnOfK0s() {
	kubelet := in.n.Status.NodeInfo.KubeletVersion
	if !strings.Contains(kubelet, "+k0s") || !slices.Contains(in.pool.Managed, node.OCIRuntime) {
		return
	}
	if parsed, err := version.ParseGeneric(kubelet); err == nil && parsed.LessThan(version.MajorMinor(1, 36)) {
		in.add(Warning, codeK0sUpgrade,
			"k0s 1.36 does not start with the containerd drop-in that k0s 1.35 and older need, /etc/k0s/containerd.d/npu-setup.toml")
	}
}
