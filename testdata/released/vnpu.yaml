# Released: this policy must render in every later version, to the names in identities.txt.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver: {version: 25.5.0}
  devicePlugin: {managed: false}
  clusterd: {managed: false}
  volcano: {flavor: vnpu}
  vnpu:
    managed: true
    clientUpdate: {}
    devicePlugin: {}
    exporter: {managed: true, serviceMonitor: {enabled: true}}
  pools:
  - {name: small, chip: 310P}
