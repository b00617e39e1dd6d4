# Keys in another case.
apiVersion: npu.openfuyao.com/v1
Kind: NPUClusterPolicy
metadata:
  name: cluster
Spec:
  driver:
    version: "24.10"
  noded:
    env: [{name: SWITCH, value: "on"}, {name: MODE, value: "0755"}, {name: FACE, value: "昇腾 😀"}]
    PodLabels: {count: "1e3"}
  exporter:
    env: [{name: SWITCH, value: "on"}, {name: MODE, value: "0755"}, {name: FACE, value: "昇腾 😀"}]
    PodLabels: {count: "1e3"}
    flags: {port: "9100"}
  rscontroller:
    managed: false
