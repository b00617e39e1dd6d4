# An anchor in a key of its own, and a merge key with an override.
x-common: &common
  env: [{name: SWITCH, value: "on"}, {name: MODE, value: "0755"}, {name: FACE, value: "昇腾 😀"}]
  podLabels: {count: "1e3"}
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver:
    version: "24.10"
  nodeD: *common
  exporter:
    flags: {port: "9100"}
    <<: [*common, {flags: {port: "1"}}]
  rscontroller:
    managed: false
