# The user's configuration keeps its comments and switches, gets the plugin's names and the wired
# settings, and restarts the scheduler.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  clusterd: {managed: false}
  devicePlugin: {flags: {presetVirtualDevice: false}}
  vcscheduler:
    schedulerConfigMap: |
      actions: "enqueue, allocate, preempt" # ours
      tiers:
      - plugins:
        - name: gang
        - {name: volcano-npu_v6.0.RC1_linux-x86_64, enablePreemptable: true}
      configurations:
      - name: init-params
        arguments: {grace-over-time: 60}
