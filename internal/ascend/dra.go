package ascend

import (
	"strconv"
	"strings"
)

// This file holds the names of openFuyao's DRA driver.

// DRADriver is the driver's name unless a policy gives another.
const DRADriver = "npu.huawei.com"

// DRAWebhookVolume is the operator's name of the volume that holds the webhook's certificate.
const DRAWebhookVolume = "tls-secret"

// The node labels by which a user chooses the mode of the cards, and how soft vNPUs share time.
const (
	LabelDRAMode   = "vnpu-mode"
	LabelDRAPolicy = "schedulingPolicy"
)

// The capacities that a claim asks of a soft vNPU, and of a hard one.
const (
	SoftCores  = "coreCapacity"
	SoftMemory = "memCapacity"
	HardCores  = "aiCore"
	HardCPUs   = "aiCPU"
)

// DeviceClass is one of the driver's built-in classes.
type DeviceClass struct {
	// Prefix comes before the driver's name in the class's.
	Prefix string
	// Mode and, for ModeSoft, Policy are those of the cards that it selects.
	Mode, Policy string
}

// DeviceClasses lists the built-in classes.
func DeviceClasses() []DeviceClass {
	return []DeviceClass{
		{"full", ModeFull, ""}, {"hard", ModeHard, ""},
		{"elastic", ModeSoft, ShareElastic}, {"fixed", ModeSoft, ShareFixed}, {"best-effort", ModeSoft, ShareBestEffort},
	}
}

// Name returns the class's name under a driver's.
func (c DeviceClass) Name(driver string) string { return c.Prefix + "." + driver }

// cardPrefix starts the name of a device in a ResourceSlice. The card's physical id follows.
const cardPrefix = "npu-"

// CardName is the DRA driver's name of a card. Our programs use it for vNPU's cards too, which have only a number.
func CardName(number int) string { return cardPrefix + strconv.Itoa(number) }

// CardNumber undoes CardName.
func CardNumber(name string) (number int, isCard bool) {
	digits, hasPrefix := strings.CutPrefix(name, cardPrefix)
	parsed, err := strconv.ParseUint(digits, 10, 16)
	return int(parsed), hasPrefix && err == nil
}
