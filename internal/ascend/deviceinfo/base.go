package deviceinfo

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/netip"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
)

// BaseAnnotation lists every device that the plugin found on a Node, with its address.
// It has a newer name too, so read it with BaseOf.
const BaseAnnotation = ascend.AnnotationBaseDevices

// BaseOf returns BaseAnnotation from a Node's annotations, under either of its names.
func BaseOf(annotations map[string]string) string { return ascend.ValueIn(annotations, BaseAnnotation) }

// placeholder is the address that the plugin gives to a device that has no port of its own.
var placeholder = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// BaseCard is one card of BaseAnnotation. Its Part says how it is offered.
type BaseCard struct {
	Device
	// Address is that of its network port. It is not valid if the card has none, and means
	// nothing unless the chip HasAddresses and the card is Whole.
	Address netip.Addr
}

// ParseBase reads BaseAnnotation, which the API server limits to 256 KiB. It returns each card
// once, sorted by number, and none for an annotation that is absent.
func ParseBase(annotation string) ([]BaseCard, error) {
	if annotation == "" {
		return nil, nil
	}
	var devices map[string]struct{ IP string }
	if json.Unmarshal([]byte(annotation), &devices) != nil {
		return nil, malformed("it is not the plugin's JSON")
	}
	found := map[string]BaseCard{}
	for _, name := range slices.Sorted(maps.Keys(devices)) {
		device, ok := ParseDevice(name)
		if !ok {
			return nil, malformed("it lists something that is no device's name")
		}
		card := BaseCard{Device: device}
		if address, _ := netip.ParseAddr(devices[name].IP); !address.IsUnspecified() && address != placeholder {
			card.Address = address.WithZone("")
		}
		found[device.Card] = card
		if len(found) > maxCards {
			return nil, oversized(maxCards, "cards")
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b BaseCard) int {
		return cmp.Or(a.Number-b.Number, cmp.Compare(a.Card, b.Card))
	}), nil
}
