package status

import (
	"cmp"
	"slices"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// CardState says whether the scheduler gives a card to a job.
type CardState string

// The states of a card.
const (
	Free     CardState = "free"
	InUse    CardState = "inUse"
	Faulty   CardState = "faulty"
	HeldBack CardState = "heldBack"
	Missing  CardState = "missing"
)

// Card is one of a node's NPUs.
type Card struct {
	// Name is empty for a card that is only counted.
	Name  string    `json:"name,omitempty"`
	State CardState `json:"state"`
	// Cause says why the card is faulty, held back or missing.
	Cause Code `json:"cause,omitempty"`
	// Code and Level are those of its fault, which may be a harmless one.
	Code     string           `json:"code,omitempty"`
	Level    deviceinfo.Level `json:"level,omitempty"`
	LinkDown bool             `json:"linkDown,omitempty"`
	// Address is that of its network port, and PCIAddress is where a missing card was.
	Address    string `json:"address,omitempty"`
	PCIAddress string `json:"pciAddress,omitempty"`
	// Pods hold the card, or parts of it.
	Pods []string `json:"pods,omitempty"`

	number int
	// held is true if a pod holds it, even one that does not say so. listedFree is the device plugin's word against that.
	held, listedFree bool
	// cut is true if it is offered as slices. parts is how much of a resource the pods that name it hold of it.
	cut   bool
	parts int
}

func (c Card) usable() bool { return c.State == Free || c.State == InUse }

// maxCards bounds what a node's own counts can make this program allocate.
const maxCards = 1024

// cardList is a node's cards: those with a name in the order of their numbers, and then the others.
// While it is being worked out, every usable card is Free.
type cardList []Card

// named returns the card of that name, which it adds if need be.
func (l *cardList) named(name string, number int) *Card {
	i, found := slices.BinarySearchFunc(*l, Card{Name: name, number: number}, func(a, b Card) int {
		return cmp.Or(a.number-b.number, cmp.Compare(a.Name, b.Name))
	})
	if !found {
		*l = slices.Insert(*l, i, Card{Name: name, State: Free, number: number})
	}
	return &(*l)[i]
}

func (l cardList) count(matches func(Card) bool) (n int) {
	for _, card := range l {
		if matches(card) {
			n++
		}
	}
	return n
}

func (l cardList) withCause(cause Code) cardList {
	return slices.DeleteFunc(slices.Clone(l), func(c Card) bool { return c.Cause != cause })
}

func (l *cardList) addBase(base []deviceinfo.BaseCard, chip node.Chip) {
	for _, listed := range base {
		card := l.named(listed.Card, listed.Number)
		card.cut = listed.Part == deviceinfo.VNPU
		if hasOwnAddress(listed, chip) {
			card.Address = listed.Address.String()
		}
	}
}

func hasOwnAddress(card deviceinfo.BaseCard, chip node.Chip) bool {
	return chip.HasAddresses() && card.Part == deviceinfo.Whole && card.Address.IsValid()
}

// addPluginLists takes in what the node's own device plugin says.
func (l *cardList) addPluginLists(info deviceinfo.Info, rule ascend.LinkRule) {
	for _, listed := range info.Cards {
		card := l.named(listed.Name, listed.Number)
		card.listedFree, card.LinkDown = listed.Free, listed.LinkDown()
		card.judge(listed.Use(rule), listed.Cause(rule))
	}
}

// addAgentReport serves where the plugin's ConfigMap is no evidence, and the agent has seen one that was.
func (l *cardList) addAgentReport(report node.Report) {
	add := func(use deviceinfo.Use, faults []node.Fault) {
		for _, fault := range faults {
			if device, ok := deviceinfo.ParseDevice(fault.Card); ok && len(*l) < maxCards {
				l.named(device.Card, device.Number).judge(use, deviceinfo.Fault{Code: fault.Code, Level: deviceinfo.Level(fault.Level)})
			}
		}
	}
	add(deviceinfo.Warned, report.Warnings)
	add(deviceinfo.Withheld, report.Withheld)
	add(deviceinfo.Faulty, report.Faults)
}

func (c *Card) judge(use deviceinfo.Use, fault deviceinfo.Fault) {
	c.Code, c.Level = fault.Code, fault.Level
	switch {
	case use == deviceinfo.Withheld:
		c.State, c.Cause, c.LinkDown = HeldBack, Code(node.ReasonNetworkNotReady), true
	case use == deviceinfo.Faulty && fault.Level == deviceinfo.LevelManuallySeparate:
		c.State, c.Cause = HeldBack, Code(node.ReasonDevicesUnhealthy)
	case use == deviceinfo.Faulty:
		c.State, c.Cause = Faulty, Code(node.ReasonDevicesUnhealthy)
	}
}

// addClusterD holds back the cards that only ClusterD objects to, and says how many those are.
func (l *cardList) addClusterD(view deviceinfo.Info, isolated map[string]string, rule ascend.LinkRule) (withheld int) {
	holdBack := func(card *Card, cause Code, fault deviceinfo.Fault) {
		if card.usable() {
			card.State, card.Cause, card.Code, card.Level = HeldBack, cause, fault.Code, fault.Level
			withheld++
		}
	}
	for name, code := range isolated {
		device, _ := deviceinfo.ParseDevice(name) // Package clusterinfo has read it once.
		// It has no level: the plugin's ManuallySeparateNPU is released in another place.
		holdBack(l.named(name, device.Number), codeCardsIsolated, deviceinfo.Fault{Code: code})
	}
	for _, listed := range view.Cards {
		if listed.Use(rule) >= deviceinfo.Withheld {
			holdBack(l.named(listed.Name, listed.Number), codeCardsWithheld, listed.Cause(rule))
		}
	}
	return withheld
}

// fitTo makes the list agree with the node's counts. Where the names do not account for the counts,
// nobody knows which cards work, so those lose their names.
func (l *cardList) fitTo(counts Cards, lost []string) {
	present, healthy := min(counts.Present, maxCards), min(counts.Healthy, maxCards)
	add := func(n int, card Card) { *l = append(*l, slices.Repeat([]Card{card}, max(n, 0))...) }
	if len(*l) < present || l.count(Card.usable) > healthy {
		*l = slices.DeleteFunc(*l, Card.usable)
		add(min(healthy, present-len(*l)), Card{State: Free})
		add(present-len(*l), Card{State: Faulty, Cause: Code(node.ReasonDevicesUnhealthy)})
	}
	for i := 0; len(*l) < min(counts.Expected, maxCards); i++ {
		card := Card{State: Missing, Cause: Code(node.ReasonDevicesMissing)}
		if i < len(lost) {
			card.PCIAddress = lost[i]
		}
		add(1, card)
	}
}

// holdBack gives every card that is in one of the states a cause that lies with its node.
func (l cardList) holdBack(cause Code, states ...CardState) {
	for i := range l {
		if slices.Contains(states, l[i].State) {
			l[i].State, l[i].Cause = HeldBack, cause
		}
	}
}

// usableNames returns nil if a usable card has no name.
func (l cardList) usableNames() []string {
	names := []string{}
	for _, card := range l {
		switch {
		case !card.usable():
		case card.Name == "":
			return nil
		default:
			names = append(names, card.Name)
		}
	}
	return names
}
