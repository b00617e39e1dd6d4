# The exporter repeats a card's series for each of its vNPUs, and starts new ones when the card changes
# hands. So every rule first reduces them to the card. A reading that failed is absent, -1 or 0xffffffff.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: npu-exporter
  namespace: npu-exporter
spec:
  groups:
  - name: npu-exporter
    rules:
    # 0x81078603 is the alarm for a link that is down. If it is the card's only one, the rules on links speak.
    - alert: NPUCardUnhealthy
      expr: |-
        group by (pool, node, id) (npu_chip_info_health_status == 0)
        unless on (node, id) (npu_chip_info_error_code == 0x81078603 unless npu_chip_info_error_code_1)
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 2m
      labels:
        severity: warning
      annotations:
        summary: Card {{ $labels.id }} of node {{ $labels.node }} has an alarm, or does not answer.
        description: >-
          Run "kubectl npu status {{ $labels.node }}" for the fault's code and what to do about it.
          A minor alarm leaves the card in use.
    # The driver goes on listing a card that has left the bus. Before 26.1.0 such a card reads 0.
    - alert: NPUCardUnreadable
      expr: |-
        group by (pool, node, id) (npu_chip_info_health_status == -1)
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: The driver of node {{ $labels.node }} lists card {{ $labels.id }}, but cannot read its health.
        description: >-
          Run "kubectl npu status {{ $labels.node }}", which says whether the card has left the bus. If it has not, read the
          exporter's log and "dmesg" on the node.
    - alert: NPUCardFlapping
      expr: |-
        count_over_time((
          group by (pool, node, id) (npu_chip_info_health_status == 0)
          and on (node, id) npu_chip_info_health_status offset 1m == 1
          unless on (node, id) (npu_chip_info_error_code == 0x81078603 unless npu_chip_info_error_code_1)
        )[1h:1m]) > 2
        and on (node, id) npu_chip_info_health_status
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      labels:
        severity: warning
      annotations:
        summary: Card {{ $labels.id }} of node {{ $labels.node }} has turned unhealthy {{ $value }} times in an hour.
        description: >-
          The metric npu_chip_info_error_code has the codes, in decimal. Move jobs off the node, and have the card checked.
          The device plugin holds a card back for good when some faults repeat.
    # machine_npu_nums counts each vNPU of a 310P, so it only shows that the exporter looks for cards.
    - alert: NPUCardMissing
      expr: |-
        - (
          count by (pool, node) (group by (pool, node, id) (npu_chip_info_health_status))
          or 0 * group by (pool, node) (machine_npu_nums)
        )
        + on (node) group_left () (
          max by (node) (npu_agent_devices_expected)
          or max_over_time(count by (node) (group by (node, id) (npu_chip_info_health_status))[1d:5m])
        ) > 0
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: The exporter on node {{ $labels.node }} does not find {{ $value }} of the node's cards.
        description: >-
          Run "kubectl npu status {{ $labels.node }}", and compare "npu-smi info" with "lspci -d 19e5:" on the node.
          If a card is gone, drain the node and power it off and on. Call hardware support if the card stays away.
    # A node on which no link has been up is not cabled. Only the A5 has udie and port: there each port is judged apart.
    - alert: NPULinkDown
      expr: |-
        group by (pool, node, id, udie, port) (npu_chip_info_link_status == 0)
        and on (node, udie, port) (max_over_time(npu_chip_info_link_status[1d]) == 1 or npu_chip_link_up_num > 0)
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 2m
      labels:
        severity: critical
      annotations:
        summary: >-
          Card {{ $labels.id }} of node {{ $labels.node }} has no link{{ if $labels.port }}
          on port {{ $labels.port }} of die {{ $labels.udie }}{{ end }}.
        description: Jobs that span nodes cannot use this link. Check the optical module, the cable and the switch's port.
    - alert: NPUNetworkUnreachable
      expr: |-
        group by (pool, node, id) (npu_chip_info_network_status == 0)
        and on (node, id) npu_chip_info_link_status == 1
        and on (node) max_over_time(npu_chip_info_network_status[1d]) == 1
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: Card {{ $labels.id }} of node {{ $labels.node }} has a link, but its network probe fails.
        description: >-
          Run "hccn_tool -i {{ $labels.id }} -net_health -g" on the node. Check the card's address, its gateway and the
          address that it probes, and then the switch's VLAN and routes.
    # Only a rise from one minute to the next counts, so a reboot and work on the cables during maintenance do not.
    - alert: NPULinkFlapping
      expr: |-
        sum_over_time((
          max by (pool, node, id) (npu_chip_link_up_num) - max by (pool, node, id) (npu_chip_link_up_num offset 1m >= 0) > 0
        )[1h:1m]) > 2
        and on (node, id) npu_chip_link_up_num
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      labels:
        severity: warning
      annotations:
        summary: The link of card {{ $labels.id }} of node {{ $labels.node }} has come up {{ $value }} times in an hour.
        description: >-
          "hccn_tool -i {{ $labels.id }} -link_stat -g" on the node gives the times. Clean or replace the optical module and
          the cable, and read the log of the switch's port.
    - alert: NPULinkErrors
      expr: |-
        max by (pool, node, id) (npu_chip_mac_rx_bad_pkt_num)
        > max by (pool, node, id) (npu_chip_mac_rx_bad_pkt_num offset 5m >= 0)
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Card {{ $labels.id }} of node {{ $labels.node }} keeps receiving damaged packets.
        description: >-
          Read the light levels with "hccn_tool -i {{ $labels.id }} -optical -g" on the node. Clean or replace the optical
          module and the cable.
    # The count lasts for the chip's life. vdie_id tells a chip from the one that has replaced it.
    - alert: NPUMemoryUncorrectable
      expr: |-
        max by (pool, node, id) (
          max by (pool, node, id, vdie_id) (npu_chip_info_hbm_ecc_total_double_bit_error_cnt < 0xffffffff)
          - min_over_time(max by (pool, node, id, vdie_id) (npu_chip_info_hbm_ecc_total_double_bit_error_cnt >= 0)[1h:1m])
        ) > 0
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      labels:
        severity: critical
      annotations:
        summary: The memory of card {{ $labels.id }} of node {{ $labels.node }} has had an uncorrectable error within the hour.
        description: >-
          Restart the job on this card from a checkpoint that is older than the error. "kubectl npu status {{ $labels.node }}"
          says whether the card needs a reset. Have it replaced if this repeats.
    - alert: NPUMemoryWearingOut
      expr: |-
        max by (pool, node, id) (npu_chip_info_hbm_ecc_double_bit_isolated_pages_cnt < 0xffffffff) >= 48
        unless on (node) npu_agent_readiness{reason="Maintenance"} == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: Card {{ $labels.id }} of node {{ $labels.node }} has isolated {{ $value }} pages of memory after uncorrectable errors.
        description: Plan to replace the card. It is taken out of use once 64 rows of its memory are isolated.
    # The exporter's pod waits for the driver, and leaves a node in maintenance.
    - alert: NPUExporterDown
      expr: |-
        group by (pool, node) (up{job="npu-exporter-service"} == 0)
        unless on (node) up{job="npu-exporter-service"} == 1
        unless on (node) npu_agent_readiness{reason=~"Maintenance|DriverNotReady"} == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The exporter on node {{ $labels.node }} does not answer, so no alert watches that node's cards.
        description: >-
          Find its pod with "kubectl -n npu-exporter get pods --field-selector spec.nodeName={{ $labels.node }}", and read
          its log. If it runs, check that Prometheus can reach the pod's port.
