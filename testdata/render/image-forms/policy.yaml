# Each way of naming an image. An init container without a field of its own follows the main one.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin:
    imageSpec: {registry: r.example.com, repository: ascend/plugin, tag: v7.3.0, imagePullPolicy: Always}
    initImageSpec: {repository: "r.example.com/busybox:1.37"}
  nodeD:
    imageSpec: {registry: "r.example.com:5000"}
  exporter:
    imageSpec: {tag: v7.3.0-ubuntu22.04}
  clusterd:
    imageSpec: {registry: r.example.com, repository: ascend/clusterd}
  ociRuntime:
    initRuntimeImageSpec: {repository: r.example.com/runtime, tag: v7.3.0}
    initConfigImageSpec: {repository: r.example.com/toolkit, tag: "1.2", imagePullPolicy: Never}
