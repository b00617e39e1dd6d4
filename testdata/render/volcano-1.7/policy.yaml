# Volcano 1.7 has its own RBAC, flags and CRDs.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [MixedReleases]
  vcscheduler: {imageSpec: {tag: v1.7.0-v7.3.0}}
  vccontroller: {imageSpec: {tag: v1.7.0-v7.3.0}}
