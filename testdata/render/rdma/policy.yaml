# One pool has the RDMA plugin, with a file of its own. PCI cards need no tool of the UB bus.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [MixedReleases]
  images: {os: openeuler24.03}
  pools:
  - name: train
    chip: 910B
    driver: {managed: false}
    ociRuntime: {managed: false}
    devicePlugin: {managed: false}
    nodeD: {managed: false}
    exporter: {managed: false}
    mindiotft: {managed: false}
    mindioacp: {managed: false}
    rdmaDevicePlugin:
      managed: true
      config:
        config.json: |
          {"configList": [{"resourceName": "roce", "rdmaHcaMax": 63, "selectors": {"vendors": ["15b3"]}}]}
