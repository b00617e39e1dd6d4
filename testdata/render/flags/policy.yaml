# One flag is replaced in place and another added; Volcano reads _ as -.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  devicePlugin:
    flags: {hotReset: 0, logLevel: -1}
  vccontroller:
    flags: {worker_threads: 12, max-requeue-num: 20}
  exporter:
    flags: {port: 9100}
