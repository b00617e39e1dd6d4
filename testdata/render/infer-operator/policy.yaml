# The default release has no infer operator, so it comes from the first that does.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  inferOperator:
    managed: true
    config: {fault_handling: "false"}
    logRotate: {compress: true}
