# One pool has DRA, and the other nodes keep the device plugin. cert-manager issues the webhook's certificate.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  ignoreWarnings: [InferredManifests, KubernetesCompatibility]
  kubernetesVersion: '1.34'
  dra:
    deviceClasses: {}
    webhook: {certificate: {issuerRef: {name: ca, kind: ClusterIssuer}}}
  pools:
  - name: claims
    chip: 310P
    host: {kubeletRoot: /data/kubelet}
    driver: {managed: false}
    ociRuntime: {managed: false}
    devicePlugin: {managed: false}
    nodeD: {managed: false}
    exporter: {managed: false}
    mindiotft: {managed: false}
    mindioacp: {managed: false}
    dra: {managed: true, kubeletPlugin: {}}
