# Each of the first four pools has one of the operator's four conflicts, and the last has none.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [InferredManifests]
  kubernetesVersion: '1.34'
  volcano: {flavor: vnpu}
  dra: {deviceClasses: {}}
  pools:
  - name: plugin-and-vnpu
    nodeSelector: {rack: a}
    vnpu: {managed: true, clientUpdate: {}, devicePlugin: {}}
  - name: plugin-and-dra
    nodeSelector: {rack: b}
    dra: {managed: true, kubeletPlugin: {}}
  - name: vnpu-and-dra
    nodeSelector: {rack: c}
    devicePlugin: {managed: false}
    vnpu: {managed: true, clientUpdate: {}, devicePlugin: {}}
    dra: {managed: true, kubeletPlugin: {}}
  - name: two-installers
    nodeSelector: {rack: d}
    devicePlugin: {managed: false}
    vnpu: {managed: true, clientUpdate: {}}
    dra: {managed: true, kubeletPlugin: {}, softVNPU: {vcannrtInstaller: {}}}
  - name: dra-alone
    nodeSelector: {rack: e}
    devicePlugin: {managed: false}
    dra: {managed: true, kubeletPlugin: {}}
