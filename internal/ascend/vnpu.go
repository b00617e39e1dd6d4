package ascend

import (
	"errors"
	"strconv"
	"strings"
)

// This file holds the names of openFuyao's vNPU, which is not MindCluster's static or dynamic vNPU.

// VNPUNamespace holds vNPU's node programs and their ConfigMaps.
const VNPUNamespace = "xpu"

// The operator gives LabelVNPU this value on the nodes, and its chart selects vNPU's nodes by it.
const (
	LabelVNPU = ResourcePrefix + "vnpu"
	VNPUValue = "ready"
)

// What a pod asks for. Nodes offer only VNPUNumber; the scheduler books the other two.
const (
	VNPUNumber = ResourcePrefix + "vnpu-number"
	VNPUCores  = ResourcePrefix + "vnpu-cores"
	VNPUMemory = ResourcePrefix + "vnpu-memory.1Gi"
)

// IsVNPUResource reports whether a resource's name is one of vNPU's, or is meant to be.
func IsVNPUResource(name string) bool { return strings.HasPrefix(name, ResourcePrefix+"vnpu") }

// VNPUSchedulerPlugin is the plugin of vNPU's Volcano that books the cards.
const VNPUSchedulerPlugin = "volcano-vxpu"

// VNPUVolcano is the version of the Volcano that vNPU builds.
const VNPUVolcano = "1.15.0"

// The device plugin's flag that says how often it offers each card, and its default.
const (
	VNPUSplitFlag    = "device-split-count"
	VNPUDefaultSplit = 20
)

// The ways in which vNPU and the DRA driver hand out a card. Only the DRA driver has ModeFull.
const (
	ModeFull = "full"
	ModeSoft = "soft"
	ModeHard = "hard"
)

// The ways in which soft vNPUs share a card's time.
const (
	ShareElastic    = "elastic"
	ShareFixed      = "fixed-share"
	ShareBestEffort = "best-effort"
)

// SharePolicies lists them.
func SharePolicies() []string { return []string{ShareElastic, ShareFixed, ShareBestEffort} }

// VNPUCardsAnnotation lists a node's cards for the scheduler, and VNPUAssignedAnnotation those that it gave a pod.
const (
	VNPUCardsAnnotation    = ResourcePrefix + "node-vnpu-register"
	VNPUAssignedAnnotation = ResourcePrefix + "vnpu-ids-new"
)

// VNPUCard is an entry of VNPUCardsAnnotation.
type VNPUCard struct {
	Number int
	// Split is how often the card is offered.
	Split   int
	Healthy bool
}

var errNotVNPUCards = errors.New("not a list of cards")

// ParseVNPUCards reads VNPUCardsAnnotation. Later plugins add fields to the nine of each card.
func ParseVNPUCards(text string) ([]VNPUCard, error) {
	const number, split, health, least, mostCards = 0, 2, 5, 9, 1024
	var cards []VNPUCard
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' }) {
		fields := strings.Split(entry, ",")
		if len(fields) < least || len(cards) == mostCards {
			return nil, errNotVNPUCards
		}
		index, indexErr := strconv.ParseUint(fields[number], 10, 16)
		count, countErr := strconv.ParseUint(fields[split], 10, 16)
		healthy, healthErr := strconv.ParseBool(fields[health])
		if errors.Join(indexErr, countErr, healthErr) != nil || count == 0 {
			return nil, errNotVNPUCards
		}
		cards = append(cards, VNPUCard{int(index), int(count), healthy})
	}
	return cards, nil
}

// AssignedVNPUCards returns the numbers of the cards in a pod's VNPUAssignedAnnotation.
func AssignedVNPUCards(text string) (numbers []int) {
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ':' || r == ';' }) {
		first, _, _ := strings.Cut(entry, ",")
		if number, err := strconv.ParseUint(first, 10, 16); err == nil {
			numbers = append(numbers, int(number))
		}
	}
	return numbers
}
