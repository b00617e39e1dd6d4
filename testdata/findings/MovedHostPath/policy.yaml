# Hosts that are already set up. The rank tables stay where the jobs look for them.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {managed: false}
  ociRuntime: {managed: false}
  rscontroller: {managed: false}
  trainer:
    volumeSpec:
      volumes: [{name: ranktable, hostPath: {path: /user/mindx-dl/ranktable, type: Directory}}]
