# A pool with sharing gets a pod that prepares its hosts, and a device plugin that waits for that pod.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver: {env: [{name: DRIVER_VERSION, value: 25.5.0}]}
  pools:
  - name: default
    chip: 310P
    sharing: {mode: shared, count: 4}
