# The mirror, digests and pull secrets reach every container, a patched-in one too.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  volcano: {flavor: external}
  images:
    mirror: registry.example.com:5000/npu
    pullSecrets: [regcred]
    digests:
      docker.io/library/busybox:1.37: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
  patches:
  - target: {kind: Deployment, name: clusterd}
    patch: '{spec: {template: {spec: {initContainers: [{name: hello, image: "busybox:1.37"}]}}}}'
