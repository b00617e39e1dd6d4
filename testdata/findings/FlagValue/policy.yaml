# Out of range in flags and through logRotate, and a boolean with a separate value.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  exporter: {flags: {updateTime: 0}}
  clusterd: {logRotate: {rotate: 100}}
  trainer:
    commandSpec: {args: [-isCompress, "false"]}
