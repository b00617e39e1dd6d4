# An upper-case repository, a tag given twice, and a mirror that is a URL.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD: {imageSpec: {repository: r.example.com/NodeD, tag: v7.3.0}}
  exporter: {imageSpec: {repository: "r.example.com/exporter:v7.3.0", tag: v7.3.0}}
  images: {mirror: "https://registry.example.com"}
