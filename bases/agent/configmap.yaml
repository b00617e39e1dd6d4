apiVersion: v1
kind: ConfigMap
metadata:
  name: npu-agent
  namespace: npu-system
data:
  config.yaml: |
    apiVersion: npu.openfuyao.com/v1
    kind: NPUAgentConfig
    namespace: npu-system
    nodeLabels: true
    gate: startup
    gateTaint: npu.openfuyao.com/not-ready
    pools:
    - name: default
      hash: base
      kubeletRoot: /var/lib/kubelet
      driverPath: /usr/local/Ascend/driver
      legacyLabels: true
