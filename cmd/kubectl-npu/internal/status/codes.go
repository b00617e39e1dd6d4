package status

import (
	"cmp"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
)

// Code names a problem, or the reason of a node's verdict. Besides those below it can be one of the
// agent's reasons, a component's cause, or a set-up step followed by its state. Package glossary explains each.
type Code string

// The codes that only status gives.
const (
	codeOutOfSync              Code = "OutOfSync"
	codeNoNPUNodes             Code = "NoNPUNodes"
	codePoolEmpty              Code = "PoolEmpty"
	codeRebooted               Code = "Rebooted"
	codeAgentStale             Code = "AgentStale"
	codeNoReport               Code = "NoReport"
	codeAgentBehind            Code = "AgentBehind"
	codeOffered                Code = "Offered"
	codeNotOffered             Code = "NotOffered"
	codeTwoDevicePlugins       Code = "TwoDevicePlugins"
	codeLabelConflict          Code = "LabelConflict"
	codeServerFault            Code = "ServerFault"
	codeSwitchFault            Code = "SwitchFault"
	codeNotInClusterD          Code = "NotInClusterD"
	codeCardsIsolated          Code = "CardsIsolated"
	codeCardsWithheld          Code = "CardsWithheld"
	codeDuplicateAddress       Code = "DuplicateAddress"
	codeNoEvidence             Code = "NoEvidence"
	codeNotPermitted           Code = "NotPermitted"
	codeAgentOutdated          Code = "AgentOutdated"
	codeChipDiffers            Code = "ChipDiffers"
	codeAcceleratorTypeMissing Code = "AcceleratorTypeMissing"
	codeK0sUpgrade             Code = "K0sUpgrade"
	codeCardWarning            Code = "CardWarning"
	codePoolDrift              Code = "PoolDrift"
	codeUpgradePending         Code = "UpgradePending"
	codeLayoutPending          Code = "LayoutPending"
	codePluginOutdated         Code = "PluginOutdated"
	codeCoresRefused           Code = "CoresRefused"
	codeCardsUnaccounted       Code = "CardsUnaccounted"
	codeUpgradeUnfinished      Code = "UpgradeUnfinished"
	codeAdoptionUnfinished     Code = "AdoptionUnfinished"
	codeLeftovers              Code = "Leftovers"
	codeWebhookUntrusted       Code = "WebhookUntrusted"
	codeStrayWebhook           Code = "StrayWebhook"
	codeCordoned               Code = "Cordoned"
	codeGated                  Code = "Gated"
)

// next is the usual way to end the problem. A newer agent's reason has none, and gets a closer look.
func (c Code) next() string {
	name := string(c)
	return cmp.Or(glossary.Problems.Find(name).Next, glossary.Reasons.Find(name).Next, glossary.Causes.Find(name).Next,
		"kubectl npu status "+glossary.Node)
}
