# The version may come from env. Packages and the source become flags.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver:
    env: [{name: DRIVER_VERSION, value: 25.5.1}]
    source: local
    packages: [{chip: 910B, arch: arm64, url: "https://files.example.com/910b.zip"}]
  mindioacp: {version: 7.3.0}
