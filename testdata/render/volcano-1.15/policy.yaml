# Volcano 1.15 by its tag, from a release that is unconfirmed.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [MixedReleases]
  vcscheduler: {imageSpec: {tag: v1.15.0-v26.2.0}}
  vccontroller: {imageSpec: {tag: v1.15.0-v26.2.0}}
