apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: vendor-suite
spec:
  release: {{.Release}}
  ignoreWarnings: [AgentImage, AmbiguousResource]
  driver: {managed: false}
  exporter: {managed: false}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  volcano:
    version: "{{.Volcano}}"
    admission: {enabled: true}
  # With their tags, the version need not be one that the release ships.
  vcscheduler: {imageSpec: {tag: v{{.Volcano}}.0-{{.Release}}}}
  vccontroller: {imageSpec: {tag: v{{.Volcano}}.0-{{.Release}}}}
  inferOperator:
    managed: true
    resources:
      requests: {cpu: 500m, memory: 1Gi}
  rdmaDevicePlugin: {managed: true}
  pools:
  - name: default
    acceleratorType: module-910b-8
