package status

import (
	"fmt"
	"net/netip"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// indexAddresses reads every node's list of cards, as a card can share its address with one in any pool.
func (o *observed) indexAddresses() {
	for _, n := range o.Nodes {
		if n.Plugin() != node.PluginDefault {
			continue // Any list is what MindCluster's plugin has left behind.
		}
		cards, err := deviceinfo.ParseBase(deviceinfo.BaseOf(n.Annotations))
		o.base[n.Name] = baseCards{cards, err}
		for _, card := range cards {
			// A node that is down may have been replaced by one that took over its addresses.
			if n.Up() && hasOwnAddress(card, n.Report.Chip) {
				o.addresses[card.Address] = append(o.addresses[card.Address], card.Card+" of "+n.Name)
			}
		}
	}
}

// checkAddresses names the first address that one of the node's cards shares, and counts the others.
func (in *inspection) checkAddresses() {
	var shared []netip.Addr
	for _, card := range in.base[in.n.Name].cards {
		if in.n.Up() && hasOwnAddress(card, in.row.Chip) && len(in.addresses[card.Address]) > 1 {
			shared = append(shared, card.Address)
		}
	}
	if len(shared) == 0 {
		return
	}
	message := fmt.Sprintf("the address %s is on %s", shared[0], words.Some(in.addresses[shared[0]]))
	if len(shared) > 1 {
		message += fmt.Sprintf("; %d of the node's cards have a shared address", len(shared))
	}
	// Without that setting, the cards may be on networks that never meet.
	severity := Warning
	if in.pool.Settings.NetworkRequired {
		severity = Error
	}
	in.add(severity, codeDuplicateAddress, message)
}
