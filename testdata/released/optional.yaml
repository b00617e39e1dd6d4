# Released: this policy must render in every later version, to the names in identities.txt.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  release: v26.1.0
  kubernetesVersion: "1.34"
  driver: {version: 26.1.0}
  agent: {podMonitor: {enabled: true}}
  exporter: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboard: {enabled: true}}
  inferOperator: {managed: true}
  volcano: {version: "1.12", admission: {enabled: true}}
  dra: {deviceClasses: {}, webhook: {certificate: {issuerRef: {name: ours, kind: ClusterIssuer}}}}
  pools:
  - name: sliced
    chip: 310P
    sharing: {mode: static, slices: [{template: vir02, count: 3}]}
  - name: rdma
    chip: A5
    rdmaDevicePlugin: {managed: true}
  - name: claimed
    chip: 910B
    devicePlugin: {managed: false}
    dra: {managed: true, kubeletPlugin: {}, softVNPU: {vcannrtInstaller: {}}}
