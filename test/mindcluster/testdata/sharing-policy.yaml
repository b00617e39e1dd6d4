apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: vendor-suite
spec:
  release: {{.Release}}
  ignoreWarnings: [AgentImage]
  driver: {managed: false}
  nodeD: {managed: false}
  exporter: {managed: false}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  vcscheduler:
    flags: {schedule-period: 300ms}
  pools:
  - {name: default, enabled: false}
  {{- range .Pools}}
  - name: {{.Name}}
    chip: {{.Chip}}
    devices: {{.Cards}}
    nodeSelector: {kubernetes.io/hostname: {{.Name}}}
    {{- with .Sharing}}
    sharing: {{.}}
    {{- end}}
  {{- end}}
