# A pool on another release gets that release's rights under an account of its own, and a long
# name is shortened.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [MixedReleases]
  pools:
  - name: canary-nodes-in-the-second-row-of-the-northern-machine-hall
    nodeSelector: {example.com/canary: "true"}
    driver: {managed: false}
    devicePlugin: {managed: false}
    exporter: {managed: false}
    mindiotft: {managed: false}
    mindioacp: {managed: false}
    ociRuntime: {managed: false}
    nodeD: {imageSpec: {tag: v26.1.0}}
