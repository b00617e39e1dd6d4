package simulation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// This file writes the device plugin's reports in the form that MindCluster 7.3.0 and 26.1.0
// were seen to write. It shares no name or type with the code that reads them.

// Fault codes whose levels were seen. Any other is a SeparateNPU, as for the real plugin.
const (
	codeLinkDown = "81078603"
	codeDropped  = "40F84E00"
)

var levels = map[string]string{
	"80E21007": "NotHandleFault", "81A3880C": "SubHealthFault", "80C98008": "RestartRequest", "80E01801": "RestartBusiness",
	"8C0E4E00": "FreeRestartNPU", "8C03A000": "RestartNPU", codeDropped: "RestartNPU", codeLinkDown: "PreSeparateNPU",
}

// Health is the device plugin's report on the cards, which it names by number.
type Health struct {
	// Faults gives the code of each card that has a fault. The code decides the level.
	Faults map[int]string
	// NetworkFaults lists the cards whose link is down. They stay allocatable.
	NetworkFaults []int
	// HeldBack lists the cards that are isolated after repeated faults.
	HeldBack []int
	// Addresses replaces the addresses of some cards, which are otherwise unique. "" is none.
	Addresses map[int]string
}

// level returns "" for a card without a fault of its own.
func (h Health) level(card int) string {
	if slices.Contains(h.HeldBack, card) {
		return "ManuallySeparateNPU"
	}
	if code, faulty := h.Faults[card]; faulty {
		return cmp.Or(levels[code], "SeparateNPU")
	}
	return ""
}

// reported lists the cards that have a level, in order.
func (h Health) reported() []int {
	cards := slices.AppendSeq(slices.Clone(h.HeldBack), maps.Keys(h.Faults))
	slices.Sort(cards)
	return slices.Compact(cards)
}

// unhealthy lists the cards that are not allocatable.
func (h Health) unhealthy() []int {
	return slices.DeleteFunc(h.reported(), func(card int) bool {
		return h.level(card) == "NotHandleFault" || h.level(card) == "SubHealthFault"
	})
}

type faultRecord struct {
	Type       string                  `json:"fault_type"`
	Device     string                  `json:"npu_name"`
	ModelLevel string                  `json:"large_model_fault_level"`
	Level      string                  `json:"fault_level"`
	Handling   string                  `json:"fault_handling"`
	Code       string                  `json:"fault_code"`
	ByCode     map[string]timeAndLevel `json:"fault_time_and_level_map"`
}

type timeAndLevel struct {
	Time  int64  `json:"fault_time"`
	Level string `json:"fault_level"`
}

// configMapData lists every healthy card as free, as the stand-in does not know which are in use.
func (p DevicePlugin) configMapData(health Health, at time.Time) map[string]string {
	records := []faultRecord{}
	add := func(kind string, card int, code, level string) {
		byCode := map[string]timeAndLevel{}
		if code != "" {
			byCode[code] = timeAndLevel{at.UnixMilli(), level}
		}
		for _, device := range p.devices(card) {
			records = append(records, faultRecord{kind, device, level, level, level, code, byCode})
		}
	}
	for _, card := range health.reported() {
		add("CardUnhealthy", card, health.Faults[card], health.level(card))
	}
	var free []int
	for card := range p.Cards {
		if !slices.Contains(health.unhealthy(), card) && len(p.Slices[card]) == 0 {
			free = append(free, card)
		}
	}
	// These lists name a cut card, and not its slices.
	uncut := p
	uncut.Slices = nil
	list := func(cards []int) string { return strings.Join(uncut.devices(cards...), ",") }
	lists := map[string]string{p.Resource: list(free), p.Resource + "-Unhealthy": list(health.unhealthy())}
	if p.hasPorts() {
		lists[p.Resource+"-NetworkUnhealthy"], lists[p.Resource+"-Recovering"] = list(health.NetworkFaults), ""
		for _, card := range health.NetworkFaults {
			add("CardNetworkUnhealthy", card, codeLinkDown, levels[codeLinkDown])
		}
	}
	lists[p.Resource+"-Fault"] = encode(records)
	const outline = `{"DeviceInfo":{"DeviceList":%s,"UpdateTime":%d},"SuperPodID":-2,"ServerIndex":-2,"CheckCode":""}`
	return map[string]string{"DeviceInfoCfg": fmt.Sprintf(outline, encode(lists), at.Unix()), "ManuallySeparateNPU": list(health.HeldBack)}
}

type baseInfo struct {
	IP            string
	SuperDeviceID int
}

// baseDeviceInfos is the Node annotation of that name.
func (p DevicePlugin) baseDeviceInfos(health Health) string {
	devices := map[string]baseInfo{}
	subnet := crc32.ChecksumIEEE([]byte(p.Node))
	for card := range p.Cards {
		address, replaced := health.Addresses[card]
		if !replaced && p.hasPorts() {
			address = fmt.Sprintf("10.%d.%d.%d", byte(subnet>>8), byte(subnet), card+1)
		}
		for _, device := range p.devices(card) {
			devices[device] = baseInfo{IP: address}
		}
	}
	return encode(devices)
}

func (p DevicePlugin) hasPorts() bool { return !strings.Contains(p.Resource, "Ascend310") }

// devices names the cards, or each of their slices or plain shares. Only the kubelet hears of soft shares.
func (p DevicePlugin) devices(cards ...int) []string {
	var names []string
	for _, card := range cards {
		name := fmt.Sprintf("%s-%d", path.Base(p.Resource), card)
		switch {
		case len(p.Slices[card]) > 0:
			for i, template := range p.Slices[card] {
				names = append(names, fmt.Sprintf("%s-%s-%d-%d", path.Base(p.Resource), sliceTypes[template], 100+16*card+i, card))
			}
		case p.Shares > 1 && !p.hasPorts():
			for share := range p.Shares {
				names = append(names, fmt.Sprintf("%s-%d", name, share))
			}
		default:
			names = append(names, name)
		}
	}
	return names
}

func encode[T []faultRecord | map[string]string | map[string]baseInfo](value T) string {
	text, _ := json.Marshal(value) // These types are plain data.
	return string(text)
}
