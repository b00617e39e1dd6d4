apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: vendor-suite
spec:
  release: {{.Release}}
  ignoreWarnings: [AgentImage]
  driver: {managed: false}
  clusterd: {managed: {{.ClusterD}}}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  pools:
  - name: train
    chip: 910B
    devices: 8
    network: {required: {{.NetworkRequired}}}
  - name: infer
    chip: 310P
    devicePlugin:
      # Volcano has no rule for shares, so kube-scheduler places these jobs and the kubelet picks their cards.
      flags: {shareDevCount: "{{.Shares}}", volcanoType: "false"}
