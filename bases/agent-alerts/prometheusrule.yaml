apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: npu-agent
  namespace: npu-system
spec:
  groups:
  - name: npu-agent
    rules:
    - alert: NPUDevicesMissing
      expr: npu_agent_readiness{reason="DevicesMissing"} == 1
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: Node {{ $labels.node }} has fewer NPUs than it should.
    - alert: NPUDevicesUnhealthy
      expr: npu_agent_readiness{reason="DevicesUnhealthy"} == 1
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: Node {{ $labels.node }} has a faulty NPU. Its NPUReady condition names the card.
    # Running jobs keep their cards.
    - alert: NPUDevicePluginNotReady
      expr: npu_agent_readiness{reason="DevicePluginNotReady"} == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: Node {{ $labels.node }} takes no new job, because its device plugin does not run. Read the plugin's log.
    - alert: NPUNetworkNotReady
      expr: npu_agent_readiness{reason="NetworkNotReady"} == 1
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: An NPU of node {{ $labels.node }} has no link or no address. Its NPUReady condition names the card.
    - alert: NPUNodeInNoFittingPool
      expr: npu_agent_readiness{reason=~"PoolConflict|NoPool|ChipMismatch"} == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The policy's pools do not fit node {{ $labels.node }} ({{ $labels.reason }}).
    - alert: NPUMaintenanceForgotten
      expr: npu_agent_readiness{reason="Maintenance"} == 1
      for: 24h
      labels:
        severity: info
      annotations:
        summary: Node {{ $labels.node }} has been in maintenance for a day.
    # Long enough for a first driver install and its reboot.
    - alert: NPUNodeNotReady
      expr: >-
        sum without (reason) (npu_agent_readiness{reason!~"Ready|Maintenance|DevicePluginNotReady|DevicesMissing|DevicesUnhealthy|NetworkNotReady|PoolConflict|NoPool|ChipMismatch"}) == 1
      for: 30m
      labels:
        severity: warning
      annotations:
        summary: The NPUs of node {{ $labels.node }} are not ready. Its NPUReady condition says why.
    - alert: NPUAgentConfigRejected
      expr: npu_agent_config_valid == 0
      for: 5m
      labels:
        severity: warning
      annotations:
        summary: The agent on node {{ $labels.node }} runs on its last good configuration.
    - alert: NPUAgentAPIErrors
      expr: sum without (operation) (rate(npu_agent_api_errors_total[5m])) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The agent on node {{ $labels.node }} cannot use the API server, so NPUReady may be out of date.
    - alert: NPUAgentDown
      expr: up{job="npu-agent"} == 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The agent on node {{ $labels.node }} does not answer, so NPUReady may be out of date.
