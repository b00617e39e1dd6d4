# Training on whole 910B cards, beside serving on 310P cards that are cut or shared.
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
    devices: 8
    acceleratorType: module-910b-8
  - name: infer
    chip: 310P
    devices: 4
    nodeSelector: {example.com/use: serving}
    sharing:
      mode: static
      slices:
      - {template: vir04_3c, count: 2, chips: [0, 1]} # The chips 2 and 3 stay whole.
  - name: notebooks
    chip: 310P
    devices: 4
    nodeSelector: {example.com/use: notebooks}
    taints:
    - {key: example.com/shared, value: "true", effect: NoSchedule}
    sharing:
      mode: shared
      count: 4
