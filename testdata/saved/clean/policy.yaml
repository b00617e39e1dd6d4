apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver:
    version: "24.10"
  nodeD:
    env: [{name: SWITCH, value: "on"}, {name: MODE, value: "0755"}, {name: FACE, value: "昇腾 😀"}]
    podLabels: {count: "1e3"}
  exporter:
    env: [{name: SWITCH, value: "on"}, {name: MODE, value: "0755"}, {name: FACE, value: "昇腾 😀"}]
    podLabels: {count: "1e3"}
    flags: {port: "9100"}
  rscontroller:
    managed: false
