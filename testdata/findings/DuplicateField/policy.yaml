# A key twice, also in two spellings.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD: {}
  noded: {}
  exporter:
    flags: {port: 9100, port: 9200}
