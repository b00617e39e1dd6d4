apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    npu.openfuyao.com/generated: "true"
    openfuyao.com/last-applied-hash: d8029f5566287d4bd6a68a971387ff7ee4533ef0ab5529ddadb195988bab3923
  labels:
    app.kubernetes.io/component: agent
    app.kubernetes.io/managed-by: npu-render
    app.kubernetes.io/name: npu-agent
    app.kubernetes.io/part-of: ascend-npu
    npu.openfuyao.com/component: agent
  name: npu-agent
  namespace: ascend
data:
  config.yaml: |
    apiVersion: npu.openfuyao.com/v1
    gate: startup
    gateTaint: example.com/npu-gate
    kind: NPUAgentConfig
    namespace: ascend
    nodeLabels: true
    pools:
    - acceleratorType: custom
      chip: "910B"
      devices: 8
      driverPath: /usr/local/Ascend/driver
      driverVersion: "25.5.0"
      hash: "1965ed298245293b"
      kubeletRoot: /var/lib/kubelet
      managed:
      - driver
      - ociRuntime
      - mindiotft
      - mindioacp
      - devicePlugin
      - nodeD
      - exporter
      name: a
      requirements:
      - key: example.com/a
        operator: In
        values:
        - "yes"
      runtimeEndpoint: unix:///run/k3s/containerd/containerd.sock
      shareCount: 100
      startupTaints:
      - effect: NoSchedule
        key: example.com/cni
      taints:
      - effect: NoSchedule
        key: example.com/training
    - driverPath: /usr/local/Ascend/driver
      driverVersion: "25.5.0"
      hash: "21ab90e6e18da784"
      kubeletRoot: /var/lib/kubelet
      managed:
      - driver
      - ociRuntime
      - mindiotft
      - mindioacp
      - devicePlugin
      - nodeD
      - exporter
      name: default
