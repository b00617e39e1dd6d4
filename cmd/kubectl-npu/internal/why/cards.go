package why

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/status"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// This file works out whether a node can give a pod its cards.

// byList reports whether the scheduler goes by its list of the node's cards, and not only by Kubernetes' count.
func (p *placement) byList(h *host, s podSet) bool { return h.wholeCards && p.underPlugin(s) }

// usable lists the open cards that this job accepts.
func (p *placement) usable(h *host, s podSet) []status.Card {
	return slices.DeleteFunc(slices.Clone(h.open), func(c status.Card) bool { return c.LinkDown && p.needsLinks && p.byList(h, s) })
}

// take returns the numbers of the cards that a pod would get from those, or nil if they do not suit it.
func (p *placement) take(h *host, s podSet, cards []status.Card) []int {
	unnamed := slices.ContainsFunc(cards, func(c status.Card) bool { return c.Name == "" })
	switch {
	case len(cards) < s.count:
		return nil
	case p.layout == nil || unnamed || !p.byList(h, s):
		return numbersOf(cards[:s.count])
	}
	return p.layout.Take(s.count, p.pods, numbersOf(cards))
}

func (p *placement) lackOfCards(h *host, s podSet) []obstacle {
	idle, usable := int(h.idle(p.resource)), p.usable(h, s)
	switch {
	case s.count == 0:
		return nil
	case !p.byList(h, s) && idle < s.count:
		return p.shortage(h, s, idle)
	case !p.byList(h, s):
		return p.lackOfParts(h, s)
	case len(usable) < s.count:
		return p.shortage(h, s, len(usable))
	}
	if found := p.badList(h, idle); len(found) > 0 {
		return found
	}
	switch {
	case idle < s.count:
		return p.shortage(h, s, idle)
	case p.take(h, s, usable) != nil:
		return nil
	case p.layout != nil && len(h.open) > p.layout.NodeChips:
		return nil // otherLayout has said so.
	}
	return p.fragmentation(h, s, usable)
}

// shortage blames the cards that are lost, or those that are in use, or both if it takes both or either to make room.
func (p *placement) shortage(h *host, s podSet, free int) []obstacle {
	allocatable := h.Status.Allocatable[p.resource]
	losses, lost := h.row.Losses(p.needsLinks && p.byList(h, s)), h.size-int(allocatable.Value())
	if p.byList(h, s) {
		lost = 0
		for _, loss := range losses {
			lost += loss.Cards
		}
	}
	held, forJob := int(h.taken.amounts[p.resource])-h.own, h.size-h.own
	lostSuffice, heldSuffice := forJob-lost < s.count, forJob-held < s.count
	onlyLostSuffice, onlyHeldSuffice := lostSuffice && !heldSuffice, heldSuffice && !lostSuffice
	var found []obstacle
	if lost > 0 && !onlyHeldSuffice {
		found = lossObstacles(fmt.Sprintf("has %d usable", max(h.size-lost, 0)), losses)
	}
	if held > 0 && !onlyLostSuffice {
		found = append(found, p.inUse(h, codeCardsInUse.because("has %d free%s", max(free, 0), afterOwn(h))))
	}
	if len(found) > 0 {
		return found
	}
	code, phrase := status.CodeNotOffered, fmt.Sprintf("offers only %s of its %s", &allocatable, p.amount(h.size))
	if h.Reason() == node.ReasonLayoutFailed {
		code, phrase = status.Code(node.ReasonLayoutFailed), phrase+" ("+h.row.Message+")"
	}
	return []obstacle{statusObstacle(code, h, phrase)}
}

func lossObstacles(phrase string, losses []status.Loss) []obstacle {
	var found []obstacle
	for _, loss := range losses {
		found = append(found, ofNode(Cause{Code: Code(loss.Code), Message: phrase + " (" + loss.Message + ")", Next: loss.Next}))
	}
	return found
}

func afterOwn(h *host) string {
	if h.tried == 0 {
		return ""
	}
	return " after " + strconv.Itoa(h.tried) + " of this job's pods"
}

// inUse adds the jobs that hold the node's cards to a cause.
func (p *placement) inUse(h *host, cause Cause) obstacle {
	if holders := slices.DeleteFunc(h.row.Holders(), func(name string) bool { return name == p.holder }); len(holders) > 0 {
		cause.Message += " (" + words.Some(holders) + ")"
	}
	if h.hasEarlierPods {
		cause = cause.next("its own earlier pods hold the cards; have them end first, with `strategy: {type: Recreate}`")
	}
	return ofNode(cause)
}

// badList finds a node that the scheduler passes over because its list of free cards is absent, or disagrees with Kubernetes.
func (p *placement) badList(h *host, idle int) []obstacle {
	// The schedulers that keep such a list know the annotation only by its old name.
	unannotated := p.keepsOwnList && h.Annotations[deviceinfo.BaseAnnotation] == ""
	if h.row.Unpublished() || unannotated {
		return []obstacle{ofNode(codeCardsUnlisted.because("has not published its list of cards").
			next("read the log of its device plugin; kubectl npu status %s names it", h.Name))}
	}
	// The scheduler takes a card for free unless a pod's annotation names it.
	listed := len(h.open)
	for _, card := range h.row.Devices {
		if card.State == status.InUse && len(card.Pods) == 0 {
			listed++
		}
	}
	if !p.keepsOwnList || listed <= idle {
		return nil
	}
	phrase := fmt.Sprintf("has %d free cards by the scheduler's list and %d by Kubernetes' count", listed, max(idle, 0))
	return []obstacle{p.inUse(h, statusObstacle(status.CodeCardsUnaccounted, h, phrase).Cause)}
}

// fragmentation explains a node that has enough cards, in places that the layout cannot combine.
func (p *placement) fragmentation(h *host, s podSet, usable []status.Card) []obstacle {
	var numbers []string
	for _, card := range usable {
		numbers = append(numbers, strconv.Itoa(card.Number()))
	}
	phrase := fmt.Sprintf("has cards %s free%s, and the layout %s cannot take %d of those together",
		strings.Join(numbers, ", "), afterOwn(h), p.layout.Name, s.count)
	if int(h.taken.amounts[p.resource]) == h.own {
		// Nobody else holds a card, so the gaps are cards that are lost.
		if found := lossObstacles(phrase, h.row.Losses(p.needsLinks)); len(found) > 0 {
			return found
		}
	}
	return []obstacle{p.inUse(h, codeFragmented.because("%s", phrase))}
}
