package wiring

import (
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

const firstGeneration = "module"

// SoftShare is the schedule policy of jobs that share a chip by percentage.
const SoftShare = "chip1-softShareDev"

// Policies is the span of releases whose scheduler reads ascend.SchedulePolicyAnnotation.
var Policies = version.From("7.3.0")

var (
	of910  = []ascend.Chip{ascend.Chip910}
	of910B = []ascend.Chip{ascend.Chip910B}
	ofA3   = []ascend.Chip{ascend.ChipA3}
	ofA5   = []ascend.Chip{ascend.ChipA5}
	of310  = []ascend.Chip{ascend.Chip310, ascend.Chip310B}
	of310P = []ascend.Chip{ascend.Chip310P}

	from26 = version.From("26.0.0")
)

// training holds the rules for huawei.com/Ascend910 and huawei.com/npu. For each chip the commonest server comes first.
var training = []Scheme{
	{
		Name: firstGeneration, Types: []string{firstGeneration}, Policies: []string{"chip4-node8"}, releases: version.Before("26.0.0"),
		Chips: of910, NodeChips: 8, NeedsLinks: true, counts: counts{except: []int{3, 5, 6, 7}}, take: inRingOfFour,
	},
	{
		Name: firstGeneration, Types: []string{firstGeneration}, releases: from26,
		Chips: of910, NodeChips: 8, NeedsLinks: true, counts: counts{except: []int{3, 5, 6, 7}}, take: inRingOfFour,
	},
	{
		Name: "half", Types: []string{"half"}, Policies: []string{"chip4-node4"},
		Chips: of910, NodeChips: 4, NeedsLinks: true, counts: counts{except: []int{3}},
	},
	{
		Name: "module-910b-8", Types: []string{"module-910b-8"}, Policies: []string{"chip8-node8"},
		Chips: []ascend.Chip{ascend.Chip910B, ascend.ChipA5}, NodeChips: 8, NeedsLinks: true,
	},
	{
		Name: "module-910b-16", Types: []string{"module-910b-16"}, Policies: []string{"chip8-node16"},
		Chips: of910B, NodeChips: 16, NeedsLinks: true, counts: counts{except: []int{9, 11, 13, 15}}, take: inRingsOfEight,
	},
	{
		Name: plugInCards, Types: []string{plugInCards}, Policies: []string{"chip1-node2"}, releases: version.From("7.0.RC1"),
		Chips: of910, NodeChips: 8, PlugIn: true,
	},
	{
		Name: plugInCards, Types: []string{plugInCards}, releases: version.Before("7.0.RC1"),
		Chips: of910, NodeChips: 8, PlugIn: true, counts: counts{most: 2},
	},
	{
		Name: plugInCards, Types: []string{"card-910b-2", "card-910b-infer"}, Policies: []string{"chip1-node2"},
		Chips: of910B, NodeChips: 8, PlugIn: true,
	},
	{
		Name: "module-a3-16", Types: []string{"module-a3-16"}, Policies: []string{"chip2-node16", "module-a3-16"},
		releases: version.From("7.0.RC1"),
		Chips:    ofA3, NodeChips: 16, NeedsLinks: true, ChecksAllPods: true, counts: counts{pairs: true}, take: inPairs,
	},
	{
		// The scheduler treats these servers as if they had sixteen chips.
		Name: "chip2-node8", Policies: []string{"chip2-node8"}, releases: from26,
		Chips: ofA3, NodeChips: 16, PlugIn: true, NeedsLinks: true, ChecksAllPods: true, counts: counts{pairs: true}, take: inPairs,
	},
	a3SuperPod(16, version.From("7.3.0"), "module-a3-16-super-pod", "chip2-node16-sp"),
	a3SuperPod(8, from26, "module-a3-8-super-pod", "chip2-node8-sp"),
	meshes("chip4-node8", 8, ascend.ChipA5, ascend.Chip910),
	meshes("chip4-node16", 16, ascend.ChipA5),
	{Name: "chip1-node8", Policies: []string{"chip1-node8"}, releases: from26, Chips: ofA5, NodeChips: 8, PlugIn: true},
	{Name: "chip1-node16", Policies: []string{"chip1-node16"}, releases: from26, Chips: ofA5, NodeChips: 16, PlugIn: true},
	{
		Name: "chip8-node8-sp", Policies: []string{"chip8-node8-sp"}, releases: from26,
		Chips: ofA5, NodeChips: 8, NeedsLinks: true, SuperPod: true, counts: counts{wholeNodes: true},
	},
	{
		Name: "chip8-node8-ra64-sp", Policies: []string{"chip8-node8-ra64-sp"}, releases: from26,
		Chips: ofA5, NodeChips: 8, NeedsLinks: true, SuperPod: true, Racks: true, counts: counts{wholeNodes: true},
	},
	{
		Name: "multilevel", Policies: []string{"multilevel"}, releases: from26,
		NodeChips: 16, NeedsLinks: true, ChecksAllPods: true, counts: counts{wholeNodeAlways: true},
	},
	{
		Name: SoftShare, Policies: []string{SoftShare}, releases: from26, NodeChips: ascend.SoftShares, Shares: true,
		NodeLabel: Label{sharing.SoftLabel, sharing.SoftLabelValue},
	},
}

// plugInCards is chosen by every accelerator-type that holds this word.
const plugInCards = "card"

func a3SuperPod(chips int, releases version.Span, acceleratorType, policy string) Scheme {
	return Scheme{
		Name: acceleratorType, Types: []string{acceleratorType}, Policies: []string{policy}, releases: releases,
		Chips: ofA3, NodeChips: chips, NeedsLinks: true, SuperPod: true, ChecksAllPods: true,
		counts: counts{pairs: true, wholeNodes: true}, take: inPairs,
	}
}

func meshes(policy string, chips int, families ...ascend.Chip) Scheme {
	return Scheme{
		Name: policy, Policies: []string{policy}, releases: from26,
		Chips: families, NodeChips: chips, NeedsLinks: true, take: inMeshes,
	}
}

// The rules for inference chips, which a job chooses by its labels.
var (
	duoNode = Label{"infer-card-type", "card-300i-duo"}

	chips310     = Scheme{Name: "310", Chips: of310, NodeChips: 64, PlugIn: true}
	oneCard310   = Scheme{Name: "310 on one card", Chips: of310, NodeChips: 64, PlugIn: true, counts: counts{most: 4}, take: onOneCard(4)}
	chips310P    = Scheme{Name: "310P", Chips: of310P, NodeChips: 64, PlugIn: true}
	duoChips     = Scheme{Name: "Atlas 300I Duo", Chips: of310P, NodeChips: 16, PlugIn: true, NodeLabel: duoNode}
	duoOnOneCard = Scheme{
		Name: "Atlas 300I Duo on one card", Chips: of310P, NodeChips: 32, PlugIn: true, NodeLabel: duoNode,
		counts: counts{most: 2}, take: onOneCard(2),
	}
)
