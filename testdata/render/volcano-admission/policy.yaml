# The webhook, with a log file. Only the paths that it serves get a configuration.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  volcano:
    version: "1.9"
    admission:
      enabled: true
      log: {file: webhook.log, level: 3}
      flags: {enabled-admission: "/jobs/mutate,/jobs/validate", port: "9443"}
      nodeSelector: {example.com/role: system}
