# logRotate becomes flags. A partial one keeps the default file; another directory is mounted from
# the same host directory.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver: {version: 25.5.0, logRotate: {logLevel: debug, rotate: 3}}
  trainer:
    logRotate: {compress: true, maxAge: 30}
  clusterd:
    logRotate: {logFile: /logs/cluster $(d).log, logLevel: error}
