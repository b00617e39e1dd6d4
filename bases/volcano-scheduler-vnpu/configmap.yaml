apiVersion: v1
kind: ConfigMap
metadata:
  name: volcano-scheduler-configmap
  namespace: volcano-system
data:
  # Only the vNPU plugin ranks the nodes, so that a pod's binpack or spread holds.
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
      - name: volcano-vxpu
    - plugins:
      - name: drf
        enableNodeOrder: false
      - name: predicates
        enableNodeOrder: false
      - name: proportion
        enableNodeOrder: false
      - name: binpack
        enableNodeOrder: false
