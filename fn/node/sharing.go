package node

import (
	"cmp"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// A layout says how a node's cards are cut and offered. It travels as text: "none", "dynamic",
// "soft", "shared=4" or "static=2xvir04_3c@0,1".
const (
	// AnnotationLayout, on the pod template of a device plugin, holds the layout that its flags are for.
	AnnotationLayout = "npu.openfuyao.com/layout"
	// AnnotationApprovedLayout, on a node's sharing pod, approves a change of that node to exactly the layout
	// that it holds: the pod's own, or "none" for a node that leaves the pool.
	AnnotationApprovedLayout = "npu.openfuyao.com/approved-layout"
)

// LabelUpgrade is on a node while `kubectl npu upgrade` holds it. Together with LabelMaintenance it says
// that the node's jobs have ended, so that the node may move to a pool with another layout.
const LabelUpgrade = "npu.openfuyao.com/upgrade"

// SharingReport is the part of a Report about the node's layout.
type SharingReport struct {
	// Applied is the layout that the host has, and Desired the one that the policy asks for.
	Applied string `json:"applied"`
	Desired string `json:"desired"`
	// NextPool is the pool that selects the node, while the node stays in its old one until the change is approved.
	NextPool string `json:"nextPool,omitempty"`
	// Step repeats npu-setup's record; nil where it has none.
	Step *Step `json:"step,omitempty"`
}

// Pending reports whether the host's layout is not the policy's. It is false for a nil report.
func (s *SharingReport) Pending() bool { return s != nil && s.Applied != s.Desired }

// Layout returns the pool's layout, which is "none" also in a pool without sharing.
func (p Pool) Layout() string { return cmp.Or(p.Settings.Layout, string(sharing.None)) }

// UsesSoftSharing reports whether any pool needs the scheduler's label for soft shares. Only then may the agent change it.
func (c Config) UsesSoftSharing() bool {
	return slices.ContainsFunc(c.Pools, func(p Pool) bool { return p.Settings.Layout == string(sharing.Soft) })
}
