package main

import "fmt"

// The exporter repeats a card's series for each of its vNPUs, and starts new ones when the card
// changes hands. So every query first reduces them to the card, which these labels identify.
const card = "pool, node, id"

// chosen limits a series to what the dashboard's variables select.
const chosen = `pool=~"$pool", node=~"$node"`

const health = "npu_chip_info_health_status"

// mostLines keeps a graph of a large fleet from stalling the browser.
const mostLines = 64

// reading gives one value of a metric for each card. One that could not be read is -1 in some releases.
func reading(metric string) string {
	return fmt.Sprintf("max by (%s) (%s{%s} >= 0)", card, metric, chosen)
}

// cardsWhere gives 1 for each card on which a metric passes a comparison.
func cardsWhere(metric, comparison string) string {
	return fmt.Sprintf("group by (%s) (%s{%s} %s)", card, metric, chosen, comparison)
}

// Sets of cards. Each card is in exactly one of the last three.
var (
	allCards     = fmt.Sprintf("group by (%s) (%s{%s})", card, health, chosen)
	healthyCards = cardsWhere(health, "== 1")
	// The exporter names no pod for a slice of a 910, but counts the card's processes.
	cardsInUse = fmt.Sprintf(`(group by (%s) (%s{%s, pod_name!=""}) or %s)`,
		card, health, chosen, cardsWhere("npu_chip_info_process_info_num", "> 0"))
	freeCards        = fmt.Sprintf("(%s unless %s)", healthyCards, cardsInUse)
	idleUnsoundCards = fmt.Sprintf("(%s unless %s unless %s)", allCards, healthyCards, cardsInUse)
)

// count gives 0 for an empty set of cards, but nothing where no card is scraped.
func count(by, cards string) string {
	return fmt.Sprintf("sum by (%s) (%s or 0 * %s)", by, cards, allCards)
}

// The first 910 has both kinds of memory, and jobs use its HBM. Both are in MiB.
var (
	usedMemory  = fmt.Sprintf("(%s or %s)", reading("npu_chip_info_hbm_used_memory"), reading("npu_chip_info_used_memory"))
	totalMemory = fmt.Sprintf("(%s or %s)", reading("npu_chip_info_hbm_total_memory"), reading("npu_chip_info_total_memory"))
)

// boardPower counts a 310P board once: each of its chips reports the whole board's power.
var boardPower = fmt.Sprintf(`max by (pool, node, pcie_bus_info) (npu_chip_info_power{%[1]s, model_name=~"310P.*"} >= 0)`+
	` or max by (%[2]s) (npu_chip_info_power{%[1]s, model_name!~"310P.*"} >= 0)`, chosen, card)

// ofWorkloads gives a metric for each whole card or vNPU that a pod holds.
func ofWorkloads(metric string) string {
	return fmt.Sprintf(`max by (namespace, node, id, v_dev_id) (%s{%s, namespace=~"$namespace"} >= 0)`, metric, chosen)
}

// The container_ metrics leave out a card that is cut into vNPUs. A vNPU's memory is in KiB.
var (
	workloadUtilisation = fmt.Sprintf("(%s or %s) <= 100",
		ofWorkloads("container_npu_utilization"), ofWorkloads("vnpu_pod_aicore_utilization"))
	workloadMemory = fmt.Sprintf("%s or %s / 1024", ofWorkloads("container_npu_used_memory"), ofWorkloads("vnpu_pod_used_memory"))
	workloadCards  = fmt.Sprintf(`group by (namespace, node, id) (%s{%s, namespace=~"$namespace", pod_name!=""})`, health, chosen)
)

// traffic adds up the ports of a card, of which the A5 has several.
func traffic(metric string) string {
	return fmt.Sprintf("sum by (pool) (max by (%s, udie, port) (%s{%s} >= 0))", card, metric, chosen)
}

// perSecond gives the rate of one of the exporter's totals, for each card.
func perSecond(metric string) string {
	return fmt.Sprintf("max by (%s) (rate(%s{%s}[$__rate_interval]))", card, metric, chosen)
}

// zeros counts the cards or ports on which a status reads 0, in each pool that has that status.
func zeros(metric string) string {
	return fmt.Sprintf("sum by (pool) (max by (%s, udie, port) (%s{%s} == bool 0))", card, metric, chosen)
}

func highest(query string) string { return fmt.Sprintf("topk(%d, %s)", mostLines, query) }

// ofAgents gives one of the agent's metrics for each chosen node, with the node's pool.
// An agent that is too old to name its pool is shown only while all pools are chosen.
func ofAgents(labels, series string) string {
	pools := fmt.Sprintf("topk by (node) (1, npu_agent_pool_info{%[1]s} or on (node) group by (node) (npu_agent_devices_expected{%[1]s}))",
		chosen)
	return fmt.Sprintf("max by (%s) (%s) * on (node) group_left (pool) %s", labels, series, pools)
}
