# The plugins would meet these only when they start.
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
  devicePlugin: {managed: false}
  clusterd: {managed: false}
  vnpu:
    nodeModeConfig: 'nodeConfigs: [{name: npu-1, vnpu-mode: Hard}, {vnpu-mode: soft}]'
    virtualTemplateConfig: 'vnpus: [{chipName: 310P3, aiCore: 8, templates: [{name: vir16, aiCore: 16}]}]'
  dra:
    managed: true
    kubeletPlugin: {}
    deviceClasses: {}
    softVNPU:
      profileConfig: 'nodes: {npu-2: [{physicalId: 0, vnpuMode: soft, schedulingPolicy: fixed}]}'
      chipCapabilities: 'chips: 310P3'
  pools:
  - name: shared
    chip: 310P
    dra: {managed: false}
    vnpu: {managed: true, clientUpdate: {}, devicePlugin: {}}
