apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: demo
spec:
  release: v7.3.0
  kubernetesVersion: "1.34"
  # The demo pulls no image, and its Volcano is a stand-in.
  ignoreWarnings: [AgentImage, KubernetesCompatibility]
  driver:
    version: 25.5.0
  pools:
  - name: train
    chip: 910B
    devices: 8
  - name: infer
    chip: 310P
    devices: 4
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
