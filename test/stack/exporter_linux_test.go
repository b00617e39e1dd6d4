package stack

import (
	"fmt"
	"strings"
	"time"

	"github.com/npu-render/npu-render/internal/ascend"
)

// exportedCard is a card as the stand-in for MindCluster's exporter sees it. The vendor suite runs the real one.
type exportedCard struct {
	// pods hold the card, each as namespace/name. Several need vNPUs, of which an empty one is idle.
	pods  []string
	vNPUs bool
	// board numbers the card's PCI address, which the two chips of a 310P Duo share.
	board, processes, utilisation, memory int
	faulty, linkDown                      bool
}

// exporterPage writes what the exporter does: every label even if it is empty, its own
// timestamps, all of a card's series again for each vNPU, and no network for a 310P.
func exporterPage(chip ascend.Chip, cards []exportedCard) string {
	var page strings.Builder
	listed := 0
	for id, card := range cards {
		pods := card.pods
		if len(pods) == 0 {
			pods = []string{""}
		}
		for slice, pod := range pods {
			card.write(&page, chip, id, slice, pod)
			listed++
		}
	}
	fmt.Fprintf(&page, "machine_npu_nums %d\nnpu_exporter_version_info{exporterVersion=\"v7.3.0\"} 1\n", listed)
	return page.String()
}

func (c exportedCard) write(page *strings.Builder, chip ascend.Chip, id, slice int, pod string) {
	namespace, name, _ := strings.Cut(pod, "/")
	workload := fmt.Sprintf(`id="%d",model_name="%s3-Ascend-V1",namespace=%q,pod_name=%q,container_name=%[4]q`, id, chip, namespace, name)
	labels := fmt.Sprintf(`%s,pcie_bus_info="0000:%02d:00.0",vdie_id="die-%d"`, workload, c.board, id)
	put := func(metric string, value int) {
		fmt.Fprintf(page, "%s{%s} %d %d\n", metric, labels, value, time.Now().UnixMilli())
	}
	good := map[bool]int{false: 1, true: 0}

	put(health, good[c.faulty || c.linkDown])
	put("npu_chip_info_process_info_num", c.processes)
	put("npu_chip_info_utilization", c.utilisation)
	put("npu_chip_info_temperature", 40+id)
	put("npu_chip_info_power", 100)
	if chip == ascend.Chip310P {
		put("npu_chip_info_used_memory", c.memory)
		put("npu_chip_info_total_memory", 20000)
	} else {
		put("npu_chip_info_hbm_used_memory", c.memory)
		put("npu_chip_info_hbm_total_memory", 60000)
		put(link, good[c.linkDown])
		put(network, good[c.linkDown])
		put("npu_chip_info_bandwidth_rx", 10)
		put("npu_chip_info_bandwidth_tx", 20)
		for _, total := range []string{
			linkUps, badPackets, doubleBits, lostPages, "npu_chip_roce_new_pkt_rty_num", "npu_chip_mac_rx_pfc_pkt_num",
		} {
			put(total, 1)
		}
	}
	if c.linkDown {
		put(errorCode, 0x81078603)
	}
	switch {
	case pod == "":
	case c.vNPUs:
		labels = fmt.Sprintf(`%s,v_dev_id="%d",aicore_count="2.00",is_virtual="true"`, workload, 100+16*id+slice)
		put("vnpu_pod_aicore_utilization", 10*(slice+1))
		put("vnpu_pod_used_memory", 1000*1024)
	default:
		put("container_npu_utilization", c.utilisation)
		put("container_npu_used_memory", c.memory)
	}
}
