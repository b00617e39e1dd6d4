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
    # Long enough for a first driver install and its reboot.
    - alert: NPUNodeNotReady
      expr: sum without (reason) (npu_agent_readiness{reason!~"Ready|DevicesMissing|DevicesUnhealthy"}) == 1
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
