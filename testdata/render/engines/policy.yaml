# The exporter follows each pool's engine and socket directory.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  rscontroller: {managed: false}
  driver: {managed: false}
  ociRuntime: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  agent: {managed: false}
  nodeD: {managed: false}
  devicePlugin: {managed: false}
  ignoreWarnings: [AgentUnmanaged, MissingDependency]
  pools:
  - {name: k3s, nodeSelector: {engine: k3s}, host: {runtimeEndpoint: "unix:///run/k3s/containerd/containerd.sock"}}
  - {name: k0s, nodeSelector: {engine: k0s}, host: {runtimeEndpoint: /run/k0s/containerd.sock}}
  - {name: docker, nodeSelector: {engine: docker}, host: {runtimeEndpoint: "unix:///var/run/cri-dockerd.sock"}}
  - {name: isula, nodeSelector: {engine: isula}, host: {runtimeEndpoint: "unix:///var/run/isulad.sock"}}
