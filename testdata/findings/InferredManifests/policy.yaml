# One finding names all that is inferred.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  kubernetesVersion: '1.34'
  volcano: {flavor: vnpu}
  devicePlugin: {managed: false}
  clusterd: {managed: false}
  dra:
    managed: true
    kubeletPlugin: {}
    deviceClasses: {}
    webhook: {certificate: {issuerRef: {name: ca}}}
  pools:
  - name: shared
    chip: 310P
    dra: {managed: false}
    vnpu: {managed: true, clientUpdate: {}, devicePlugin: {}}
