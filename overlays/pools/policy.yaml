# 910B training servers beside 310P inference cards. Any other NPU node is in the pool "default".
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  rscontroller:
    managed: false
  driver:
    version: "25.5.0"
  pools:
  - name: train
    chip: 910B
    requirements:
    - {key: kubernetes.io/arch, operator: In, values: [arm64]}
    devices: 8 # A server with seven is not ready.
    acceleratorType: module-910b-8
    taints:
    - {key: example.com/training, value: "true", effect: NoSchedule}
  - name: infer
    chip: 310P
    devices: 4
    driver:
      version: "25.5.1"
    devicePlugin:
      flags: {hotReset: "0"} # Reset a faulty inference card while the server runs.
    mindiotft:
      managed: false
    mindioacp:
      managed: false
