# A pool's sections merge over the cluster-wide ones. Its workloads are shown against the default
# pool's.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  driver: {env: [{name: DRIVER_VERSION, value: 25.5.0}]}
  devicePlugin:
    flags: {hotReset: 0, listWatchPeriod: 10}
    env: [{name: A, value: cluster}, {name: B, value: cluster}]
  pools:
  - name: infer
    chip: 310P
    devices: 4
    taints: [{key: example.com/infer, effect: NoSchedule}]
    startupTaints: [{key: example.com/cni, effect: NoExecute}]
    driver: {version: 25.5.1}
    ociRuntime: {managed: false}
    nodeD: {managed: false}
    exporter: {managed: false}
    devicePlugin:
      flags: {hotReset: 2}
      env: [{name: B, value: pool}]
