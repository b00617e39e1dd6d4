package deviceinfo

import (
	"regexp"
	"strconv"
)

// deviceName matches the names that the plugin gives to devices. Its groups are the type,
// then a vNPU's card, or else a card and, if it is shared, the share. The type may hold
// dashes: "Ascend310P-VPro" on a node that mixes models, or a name that a site has chosen.
var deviceName = regexp.MustCompile(`^([A-Za-z][\w.-]{0,31}?)-(?:\d{1,3}c[\w.]{0,24}-\d{1,4}-(\d{1,2})(?:_\d+)?|(\d{1,2})(-\d{1,2})?)$`)

// Part says how much of a card a device is.
type Part int

// The parts.
const (
	Whole Part = iota // Ascend910-3
	Share             // Ascend310P-3-0: card 3, share 0
	VNPU              // Ascend310P-4c.3cpu-148-3: vNPU 148, on card 3. A pod's dynamic one ends in its group, as in 148-3_0
)

// Device is what a device's name says.
type Device struct {
	// Card is the name of the whole card, and Number its physical id.
	Card   string
	Number int
	Part   Part
}

// ParseDevice reads a name from the plugin's lists, or from an annotation of a Node or pod.
func ParseDevice(name string) (Device, bool) {
	match := deviceName.FindStringSubmatch(name)
	if match == nil {
		return Device{}, false
	}
	kind, vnpuCard, card, share := match[1], match[2], match[3], match[4]
	device := Device{Part: Whole}
	switch {
	case vnpuCard != "":
		card, device.Part = vnpuCard, VNPU
	case share != "":
		device.Part = Share
	}
	device.Card = kind + "-" + card
	device.Number, _ = strconv.Atoi(card) // The pattern allows only digits.
	return device, true
}
