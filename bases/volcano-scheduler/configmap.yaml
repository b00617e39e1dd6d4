apiVersion: v1
kind: ConfigMap
metadata:
  name: volcano-scheduler-configmap
  namespace: volcano-system
data:
  # The NPU plugin's name holds the architecture of the scheduler's node, so both
  # names are listed; the scheduler skips the one that it does not find.
  volcano-scheduler.conf: |
    actions: enqueue, allocate, backfill
    tiers:
    - plugins:
      - name: priority
        enableNodeOrder: false
      - name: gang
        enableNodeOrder: false
      - name: conformance
        enableNodeOrder: false
      - name: volcano-npu_v7.3.0_linux-aarch64
      - name: volcano-npu_v7.3.0_linux-x86_64
    - plugins:
      - name: drf
        enableNodeOrder: false
      - name: predicates
        enableNodeOrder: false
        arguments:
          predicate.GPUSharingEnable: false
          predicate.GPUNumberEnable: false
      - name: proportion
        enableNodeOrder: false
      - name: nodeorder
      - name: binpack
        enableNodeOrder: false
    configurations:
    - name: init-params
      arguments:
        grace-over-time: "900"
        presetVirtualDevice: "true"
        useClusterInfoManager: "true"
        nslb-version: "1.0"
        shared-tor-num: "2"
        super-pod-size: "48"
        reserve-nodes: "2"
        self-maintain-available-card: "true"
        forceEnqueue: "true"
