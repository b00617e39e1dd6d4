package stack

import (
	"fmt"
	"slices"
	"strings"
)

// The stories of TestEachAlertFiresWhenItIsTrueAndOnlyThen. They are about the node n, in the pool p.

const (
	health      = "npu_chip_info_health_status"
	errorCode   = "npu_chip_info_error_code"
	link        = "npu_chip_info_link_status"
	network     = "npu_chip_info_network_status"
	linkUps     = "npu_chip_link_up_num"
	badPackets  = "npu_chip_mac_rx_bad_pkt_num"
	doubleBits  = "npu_chip_info_hbm_ecc_total_double_bit_error_cnt"
	singleBits  = "npu_chip_info_hbm_ecc_total_single_bit_error_cnt"
	lostPages   = "npu_chip_info_hbm_ecc_double_bit_isolated_pages_cnt"
	npuCount    = "machine_npu_nums"
	exporterJob = `job="npu-exporter-service"`

	// The exporter writes fault codes in decimal.
	linkDownCode = "2164753923"
	memoryCode   = "2162169857"
)

func ofAgent(metric, values string, labels ...string) series {
	return series{metric + "{" + strings.Join(append(labels, `node="n"`), ",") + "}", values}
}

func ofExporter(metric, values string, labels ...string) series {
	return ofAgent(metric, values, append(labels, `pool="p"`)...)
}

func ofCard(id int, metric, values string, labels ...string) series {
	return ofExporter(metric, values, append(labels, fmt.Sprintf(`id="%d"`, id))...)
}

func reason(name, values string) series {
	return ofAgent("npu_agent_readiness", values, `reason="`+name+`"`)
}

func heldBy(pod string) string { return `namespace="team",pod_name="` + pod + `"` }

func onCard(name string, id int, summary string) []alert {
	return []alert{{name, fmt.Sprint("pool=p id=", id), summary}}
}

// firesAfter is a story in which an alert fires once it has waited so many minutes, and not before.
func firesAfter(wait int, a alert, s ...series) story {
	return story{a.name + " " + a.labels, s, map[int][]alert{wait - 1: nil, wait: {a}}}
}

func byReason(wait int, name, cause string) story {
	return firesAfter(wait, alert{name: name, labels: "reason=" + cause}, reason(cause, fmt.Sprint("1x", wait)))
}

// dayLongStories are evaluated once an hour, because each evaluation takes time.
func dayLongStories() []story {
	forgotten := []alert{{name: "NPUMaintenanceForgotten", labels: "reason=Maintenance"}}
	return []story{{"maintenance goes on", []series{reason("Maintenance", "1x1440")}, map[int][]alert{23 * 60: nil, 24 * 60: forgotten}}}
}

func agentStories() []story {
	return []story{
		byReason(5, "NPUDevicesMissing", "DevicesMissing"),
		byReason(5, "NPUDevicesUnhealthy", "DevicesUnhealthy"),
		byReason(5, "NPUNetworkNotReady", "NetworkNotReady"),
		byReason(15, "NPUDevicePluginNotReady", "DevicePluginNotReady"),
		byReason(15, "NPUNodeInNoFittingPool", "NoPool"),
		// The wait goes on while the reason changes.
		firesAfter(30, alert{name: "NPUNodeNotReady"}, reason("DriverNotReady", "1x19 0x10"), reason("RuntimeNotReady", "0x19 1x10")),
		firesAfter(30, alert{name: "NPUNodeNotReady"}, reason("LayoutFailed", "1x30")),
		firesAfter(5, alert{name: "NPUAgentConfigRejected"}, ofAgent("npu_agent_config_valid", "0x5")),
		firesAfter(16, alert{name: "NPUAgentAPIErrors"},
			ofAgent("npu_agent_api_errors_total", "0+1x16", `operation="a"`), ofAgent("npu_agent_api_errors_total", "0+2x16", `operation="b"`)),
		firesAfter(15, alert{name: "NPUAgentDown", labels: "job=npu-agent"}, ofAgent("up", "0x15", `job="npu-agent"`)),
		{"a ready node, whose agent had one failed request", []series{
			reason("Ready", "1x35"), reason("DevicesMissing", "0x35"), reason("DriverNotReady", "0x35"), reason("Maintenance", "0x35"),
			ofAgent("npu_agent_config_valid", "1x35"), ofAgent("up", "1x35", `job="npu-agent"`),
			ofAgent("npu_agent_api_errors_total", "0 1x34", `operation="a"`),
		}, map[int][]alert{5: nil, 17: nil, 35: nil}},
	}
}

func cardStories() []story {
	missing := func(count int) []alert {
		return []alert{{"NPUCardMissing", "pool=p", fmt.Sprintf("The exporter on node n does not find %d of the node's cards.", count)}}
	}
	unhealthy := onCard("NPUCardUnhealthy", 1, "")
	return []story{
		{"a card has a fault for a while", []series{
			ofCard(0, health, "1x9"), ofCard(1, health, "1 0x4 1x3"), ofCard(1, errorCode, "_ "+memoryCode+"x4 stale"),
		}, map[int][]alert{2: nil, 3: unhealthy, 6: nil}},
		{"a faulty card has three vNPUs", []series{
			ofCard(1, health, "0x3", heldBy("a")), ofCard(1, health, "0x3", heldBy("b")), ofCard(1, health, "0x3"),
		}, map[int][]alert{2: unhealthy}},
		{"a faulty card changes hands each minute", []series{
			ofCard(1, health, "0 stale 0 stale", heldBy("a")), ofCard(1, health, "_ 0 stale 0", heldBy("b")),
		}, map[int][]alert{2: unhealthy, 3: unhealthy}},
		{"no status can be read, which is neither an alarm nor a link that is down", []series{
			ofCard(0, health, "1 -1x20"), ofCard(0, link, "1 -1x20"), ofCard(0, network, "1 -1x20"), ofCard(0, linkUps, "1x21"),
		}, map[int][]alert{10: nil, 11: onCard("NPUCardUnreadable", 0, ""), 20: onCard("NPUCardUnreadable", 0, "")}},
		{"a card turns unhealthy three times, briefly", []series{
			ofCard(1, health, "1 0 1 0 1 0 1x65", heldBy("a")), ofCard(1, health, "1 0 1 0 1 0 1x65", heldBy("b")),
			ofCard(2, health, "1 -1 1 -1 1 -1 1x65"),
		}, map[int][]alert{4: nil, 6: onCard("NPUCardFlapping", 1, "Card 1 of node n has turned unhealthy 3 times in an hour."), 63: nil}},

		{"a card leaves, and no agent is scraped", []series{
			ofExporter(npuCount, "2x9 1x70"), ofCard(0, health, "1x80"), ofCard(1, health, "1x9 stale"),
		}, map[int][]alert{14: nil, 15: missing(1), 80: missing(1)}},
		{"a node has never had the cards that its agent expects", []series{
			ofAgent("npu_agent_devices_expected", "4x5"), ofExporter(npuCount, "2x5"), ofCard(0, health, "1x5"), ofCard(1, health, "1x5"),
		}, map[int][]alert{4: nil, 5: missing(2)}},
		{"the exporter finds no card at all", []series{
			ofAgent("npu_agent_devices_expected", "2x5"), ofExporter(npuCount, "0x5"),
		}, map[int][]alert{5: missing(2)}},
		{"vNPUs do not make up for a card", []series{
			ofAgent("npu_agent_devices_expected", "2x5"), ofExporter(npuCount, "2x5"),
			ofCard(0, health, "1x5", heldBy("a")), ofCard(0, health, "1x5", heldBy("b")),
		}, map[int][]alert{5: missing(1)}},
		{"vNPUs are removed", []series{
			ofExporter(npuCount, "2x9 1x10"), ofCard(0, health, "1x20", heldBy("a")), ofCard(0, health, "1x9 stale", heldBy("b")),
		}, map[int][]alert{20: nil}},
		{"a card is removed, and the policy says so", []series{
			ofAgent("npu_agent_devices_expected", "2x9 1x10"), ofCard(0, health, "1x20"), ofCard(1, health, "1x9 stale"),
		}, map[int][]alert{20: nil}},

		firesAfter(15, alert{name: "NPUExporterDown", labels: "pool=p"},
			ofExporter("up", "0x15", exporterJob), ofAgent("npu_agent_devices_expected", "8x15")),
		{"the exporter waits for the driver", []series{ofExporter("up", "0x20", exporterJob), reason("DriverNotReady", "1x20")},
			map[int][]alert{20: nil}},
		{"the exporter's old pod is stuck beside its new one", []series{
			ofExporter("up", "0x20", exporterJob, `pod="old"`), ofExporter("up", "1x20", exporterJob, `pod="new"`),
		}, map[int][]alert{20: nil}},
		{"the exporter leaves a node for maintenance, and comes back after a reboot and work on a cable", []series{
			reason("Maintenance", "0x9 1x19 0x20"), ofAgent("npu_agent_devices_expected", "1x50"),
			ofExporter("up", "1x9 stale _x18 0 1x19", exporterJob), ofExporter(npuCount, "1x9 stale _x19 1x19"),
			ofCard(0, health, "1x9 stale _x19 1x19"), ofCard(0, link, "1x9 stale _x19 1x19"), ofCard(0, linkUps, "1x9 stale _x19 6x19"),
			ofCard(0, badPackets, "0x9 stale _x19 90x19"), ofCard(0, doubleBits, "2x9 stale _x19 2x19"),
		}, map[int][]alert{11: nil, 29: nil, 32: nil, 50: nil}},
		{"an exporter stays on a node in maintenance, where everything goes wrong", []series{
			reason("Maintenance", "1x30"), ofAgent("npu_agent_devices_expected", "8x30"), ofExporter("up", "0x30", exporterJob),
			ofCard(0, health, "1 0 1 0 1 0x25"), ofCard(0, link, "1 0x29"), ofCard(1, link, "1x30"), ofCard(1, network, "1 0x29"),
			ofCard(0, linkUps, "1+1x30"), ofCard(0, badPackets, "0+9x30"), ofCard(0, doubleBits, "0+1x30"), ofCard(0, lostPages, "60x30"),
			ofCard(2, health, "-1x30"),
		}, map[int][]alert{30: nil}},
	}
}

func linkStories() []story {
	down := onCard("NPULinkDown", 1, "Card 1 of node n has no link.")
	// A card without a link also has an alarm, and fails its probe.
	noLink := func(id int) []series {
		return []series{
			ofCard(id, link, "0x10"), ofCard(id, network, "0x10"), ofCard(id, health, "0x10"), ofCard(id, errorCode, linkDownCode+"x10"),
		}
	}
	port := func(number int) string { return fmt.Sprintf(`udie="0",port="%d"`, number) }
	return []story{
		{"one link of a cabled node is down", append(noLink(1), ofCard(0, link, "1x10"), ofCard(0, network, "1x10")),
			map[int][]alert{1: nil, 2: down, 10: down}},
		{"the only link went down before Prometheus began", append(noLink(1), ofCard(1, linkUps, "1x10")), map[int][]alert{2: down}},
		{"the only link stays down after a reboot", []series{ofCard(1, link, "1 stale _x3 0x5"), ofCard(1, linkUps, "1 stale _x3 0x5")},
			map[int][]alert{7: down}},
		{"a card without a link has another fault too", append(noLink(1), ofCard(0, link, "1x2"), ofCard(1, errorCode+"_1", memoryCode+"x2")),
			map[int][]alert{2: slices.Concat(down, onCard("NPUCardUnhealthy", 1, ""))}},
		{"a node is not cabled", append(noLink(0), ofCard(0, linkUps, "0x10")), map[int][]alert{10: nil}},
		{"a 310P has no link", []series{ofExporter(npuCount, "1x20"), ofCard(0, health, "1x20", `model_name="310P3-Ascend-V1"`)},
			map[int][]alert{20: nil}},
		{"an A5 loses a port, and does not use another", []series{
			ofCard(1, link, "1x5", port(1)), ofCard(1, link, "1 0x4", port(2)), ofCard(1, link, "0x5", port(3)),
		}, map[int][]alert{5: {{"NPULinkDown", "pool=p id=1 udie=0 port=2", "Card 1 of node n has no link on port 2 of die 0."}}}},

		{"a probe begins to fail", []series{ofCard(1, link, "1x9"), ofCard(1, network, "1 0x8")},
			map[int][]alert{5: nil, 6: onCard("NPUNetworkUnreachable", 1, "")}},
		{"no probe of the node has ever passed", []series{ofCard(1, link, "1x9"), ofCard(1, network, "0x9")}, map[int][]alert{9: nil}},

		{"a link comes up three times, while its card changes hands", []series{
			ofCard(1, linkUps, "7 8 8 stale", heldBy("a")), ofCard(1, linkUps, "_x2 _ 9 9 10x65", heldBy("b")),
			ofCard(1, health, "1 0 1 0 1 0 1x65"), ofCard(1, errorCode, strings.Repeat("stale "+linkDownCode+" ", 3)+"stale"),
		}, map[int][]alert{4: nil, 6: onCard("NPULinkFlapping", 1, "The link of card 1 of node n has come up 3 times in an hour."), 63: nil}},
		{"the count of a steady link restarts, or cannot be read", []series{ofCard(0, linkUps, "9 9 3x7"), ofCard(1, linkUps, "9 -1 9x7")},
			map[int][]alert{9: nil}},

		{"damaged packets keep coming", []series{ofCard(1, badPackets, "0+5x25"), ofCard(2, badPackets, "0x5 900x19")},
			map[int][]alert{19: nil, 20: onCard("NPULinkErrors", 1, ""), 25: onCard("NPULinkErrors", 1, "")}},
	}
}

func memoryStories() []story {
	uncorrectable := onCard("NPUMemoryUncorrectable", 1, "")
	return []story{
		{"an uncorrectable error ends a job", []series{
			ofCard(1, doubleBits, "2x4 stale", heldBy("a")), ofCard(1, doubleBits, "_x5 _ _ 3x65"),
		}, map[int][]alert{4: nil, 7: uncorrectable, 60: uncorrectable, 66: nil}},
		{"errors are old, or corrected", []series{ofCard(1, doubleBits, "5x9"), ofCard(1, singleBits, "0+9x9"), ofCard(1, lostPages, "47x9")},
			map[int][]alert{9: nil}},
		{"the counts cannot be read for a while", []series{
			ofCard(0, doubleBits, "0 -1 -1 0x6"), ofCard(1, doubleBits, "0 4294967295x6 0"), ofCard(1, lostPages, "0 4294967295x8"),
		}, map[int][]alert{2: nil, 4: nil, 9: nil}},
		{"a card is replaced by one with more errors in its past", []series{
			ofCard(1, doubleBits, "0x2 stale", `vdie_id="old"`), ofCard(1, doubleBits, "_x5 4x4", `vdie_id="new"`),
		}, map[int][]alert{9: nil}},
		firesAfter(5, onCard("NPUMemoryWearingOut", 1, "Card 1 of node n has isolated 48 pages of memory after uncorrectable errors.")[0],
			ofCard(1, lostPages, "48x5", heldBy("a")), ofCard(1, lostPages, "48x5", heldBy("b"))),
	}
}
