# The tests' images are pinned like any other, and reach only the agent's ConfigMap.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  tests:
    pytorch:
    - chip: 910B
    - {chip: "910", image: "registry.example.com/torch:1"}
  images:
    digests:
      registry.example.com/torch:1: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
