# Snapshots add the host's processes and mounts, which volumeSpec can replace by name.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD:
    containerSnapshot: {enabled: true}
    volumeSpec:
      volumes: [{name: runc, hostPath: {path: /usr/sbin/runc, type: File}}]
