# The plugin would log these, and stay healthy.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  release: v26.1.0
  rdmaDevicePlugin:
    managed: true
    config:
      config.json: |
        {"periodicUpdateInterval": -1, "configList": [
          {"resourceName": "hca-1", "rdmaHcaMax": 8, "devices": ["eth0"]},
          {"resourceName": "hca", "resourcePrefix": "Example.com", "rdmaHcaMax": -1},
          {"resourceName": "hca", "rdmaHcaMax": 8, "devices": ["eth0"], "selectors": {"vendors": ["15b3"]}},
          {"resourceName": "_hca", "rdmaHcaMax": 8, "devices": ["eth0"]}
        ]}
  pools:
  - name: comma
    chip: 910B
    rdmaDevicePlugin: {config: {config.json: "{\n\"configList\": [],\n}"}}
  - name: text
    chip: 310P
    rdmaDevicePlugin: {config: {config.json: '{"configList": [{"rdmaHcaMax": "8"}]}'}}
