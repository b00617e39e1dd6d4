# The first release rendered the two files beside this one from it.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec:
  namespace: ascend
  release: v26.1.0
  kubernetesVersion: "1.34"
  agent: {gateTaint: example.com/npu-gate}
  driver: {managed: true, version: 25.5.0}
  pools:
  - name: a
    nodeSelector: {example.com/a: "yes"}
    chip: 910B
    devices: 8
    acceleratorType: custom
    taints: [{key: example.com/training, effect: NoSchedule}]
    startupTaints: [{key: example.com/cni, effect: NoSchedule}]
    host: {runtimeEndpoint: "unix:///run/k3s/containerd/containerd.sock"}
    devicePlugin: {flags: {shareDevCount: "100", softShareDevConfigDir: /share_device/}}
