# Small models share cards: vNPU cuts those of every node, and its Volcano books the parts.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  driver:
    version: "25.5.0"
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  # Parts of these manifests are inferred, and openFuyao's images default to `latest`: see docs/reference/vnpu-and-dra.md.
  ignoreWarnings: [InferredManifests]
  devicePlugin: {managed: false}
  clusterd: {managed: false}
  nodeD: {managed: false}
  trainer: {managed: false}
  volcano: {flavor: vnpu}
  vnpu:
    managed: true
    clientUpdate: {} # As with the operator, a part that is left out is off.
    devicePlugin: {deviceSplitCount: 10}
    exporter: {managed: true}
  pools:
  - {name: small, chip: 310P, devices: 4}
  - {name: large, chip: 910B, devices: 8}
