package status

import (
	"cmp"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
)

// Code names a problem, or the reason of a node's verdict. Besides those below it can be one of the
// agent's reasons, a component's cause, or a set-up step followed by its state. Package glossary explains each.
type Code string

// The codes that status defines. Other commands give the exported ones too.
const (
	codeOutOfSync              Code = "OutOfSync"
	codeNoNPUNodes             Code = "NoNPUNodes"
	codePoolEmpty              Code = "PoolEmpty"
	codeRebooted               Code = "Rebooted"
	codeAgentStale             Code = "AgentStale"
	codeNoReport               Code = "NoReport"
	codeAgentBehind            Code = "AgentBehind"
	codeOffered                Code = "Offered"
	CodeNotOffered             Code = "NotOffered"
	codeTwoDevicePlugins       Code = "TwoDevicePlugins"
	CodeLabelConflict          Code = "LabelConflict"
	codeServerFault            Code = "ServerFault"
	codeSwitchFault            Code = "SwitchFault"
	CodeNotInClusterD          Code = "NotInClusterD"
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
	CodeLayoutPending          Code = "LayoutPending"
	codePluginOutdated         Code = "PluginOutdated"
	codeCoresRefused           Code = "CoresRefused"
	CodeCardsUnaccounted       Code = "CardsUnaccounted"
	CodeUpgradeUnfinished      Code = "UpgradeUnfinished"
	codeAdoptionUnfinished     Code = "AdoptionUnfinished"
	codeLeftovers              Code = "Leftovers"
	codeWebhookUntrusted       Code = "WebhookUntrusted"
	codeStrayWebhook           Code = "StrayWebhook"
	CodeCordoned               Code = "Cordoned"
	CodeGated                  Code = "Gated"
)

// next is the usual way to end the problem. A newer agent's reason has none, and gets a closer look.
func (c Code) next() string {
	name := string(c)
	return cmp.Or(glossary.Problems.Find(name).Next, glossary.Reasons.Find(name).Next, glossary.Causes.Find(name).Next,
		"kubectl npu status "+glossary.Node)
}

// NextOn is the usual way to end the problem on a node.
func (c Code) NextOn(name string) string { return strings.ReplaceAll(c.next(), glossary.Node, name) }
