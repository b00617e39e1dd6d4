# Fields that nothing reads, and one that commandSpec overrides.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  operator: {imageSpec: {tag: latest}}
  ociRuntime: {existingClass: npu}
  nodeD:
    pollInterval: 120
    commandSpec: {args: [-logLevel=0]}
  images: {digests: {"busybox:1": "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}}
  pools: [{name: prepared, chip: A3, ociRuntime: {managed: false}, devicePlugin: {managed: false}, host: {runtimeConfig: /etc/engine.toml}}]
