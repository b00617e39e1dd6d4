# A cluster that serves models: the infer operator, Volcano 1.12 with its webhook, and RDMA between prefill and decode.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  release: v26.1.1
  driver:
    version: "25.5.0"
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  volcano:
    version: "1.12"
    admission: {enabled: true}
  inferOperator:
    managed: true
    resources:
      requests: {cpu: 500m, memory: 1Gi} # The vendor asks for 8 cores and 8Gi.
  pools:
  - name: serve
    chip: 910B
    rdmaDevicePlugin:
      managed: true
      config:
        config.json: |
          {"configList": [{"resourcePrefix": "rdma", "resourceName": "roce", "rdmaHcaMax": 16, "selectors": {"ifNames": ["ens1f0"]}}]}
