package devices

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// Published is what the device plugin has written about the cards. The zero value is nothing.
type Published struct {
	// Info is its ConfigMap, unless InfoErr says why that cannot be read.
	Info    deviceinfo.Info
	InfoErr error
	// Listed is its annotation on the Node, unless ListedErr says why that cannot be read.
	Listed    []deviceinfo.BaseCard
	ListedErr error

	configMap  *corev1.ConfigMap
	annotation string
}

// Update reads again whichever has changed. configMap is nil if there is none.
func (p *Published) Update(n *corev1.Node, configMap *corev1.ConfigMap) {
	switch configMap {
	case nil:
		p.Info, p.InfoErr = deviceinfo.Info{}, nil
	case p.configMap:
	default:
		p.Info, p.InfoErr = deviceinfo.Parse(configMap.Data)
	}
	p.configMap = configMap
	if annotation := deviceinfo.BaseOf(n.Annotations); annotation != p.annotation {
		p.Listed, p.ListedErr = deviceinfo.ParseBase(annotation)
		p.annotation = annotation
	}
}

// Health sorts the cards by what the scheduler does with them.
type Health struct {
	// Known is false if the ConfigMap is missing or no evidence. The lists are then empty.
	Known                    bool
	Faulty, Withheld, Warned []node.Fault
	NoLink                   []string
	// Doubts says what was published and is no evidence.
	Doubts []string
}

// Health applies a pool's rule to what is fresh enough to trust.
func (p Published) Health(rule node.LinkRule, now time.Time) Health {
	var h Health
	const configMap = "the device plugin's ConfigMap is no evidence, as it is "
	switch {
	case p.InfoErr != nil:
		h.Doubts = append(h.Doubts, configMap+p.InfoErr.Error())
	case p.Info.Updated.IsZero():
	case p.Info.Stale(now):
		h.Doubts = append(h.Doubts, fmt.Sprintf(configMap+"more than %.0f minutes off the node's clock", deviceinfo.StaleAfter.Minutes()))
	default:
		h.Known = true
		for _, card := range p.Info.Cards {
			h.add(card, rule)
		}
	}
	if p.ListedErr != nil {
		h.Doubts = append(h.Doubts, fmt.Sprintf("the annotation %s is no evidence, as it is %v", deviceinfo.BaseAnnotation, p.ListedErr))
	}
	return h
}

func (h *Health) add(card deviceinfo.Card, rule node.LinkRule) {
	cause := card.Cause(rule)
	fault := node.Fault{Card: card.Name, Code: cause.Code, Level: string(cause.Level)}
	switch card.Use(rule) {
	case deviceinfo.Faulty:
		h.Faulty = append(h.Faulty, fault)
	case deviceinfo.Withheld:
		h.Withheld = append(h.Withheld, fault)
	case deviceinfo.Warned:
		h.Warned = append(h.Warned, fault)
	case deviceinfo.Usable:
	}
	if card.LinkDown() {
		h.NoLink = append(h.NoLink, card.Name)
	}
}

// Unaddressed names the whole cards that have no address.
func (p Published) Unaddressed() []string {
	var names []string
	for _, card := range p.Listed {
		if card.Part == deviceinfo.Whole && !card.Address.IsValid() {
			names = append(names, card.Card)
		}
	}
	return names
}
