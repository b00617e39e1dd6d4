# Two pools offer their cards to resource claims, whole or in parts. All other nodes keep the device plugin.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  kubernetesVersion: "1.34"
  driver:
    version: "25.5.0"
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  # Parts of these manifests are inferred, and openFuyao's images default to `latest`: see docs/reference/vnpu-and-dra.md.
  # The default Volcano, which serves the other nodes, does not list Kubernetes 1.34.
  ignoreWarnings: [InferredManifests, KubernetesCompatibility]
  dra:
    deviceClasses: {} # As with the operator, a part that is left out is off.
  pools:
  - name: whole
    chip: 910B
    devices: 8
    nodeSelector: {vnpu-mode: full} # The plugin takes its cards' mode from this label.
    devicePlugin: {managed: false}
    dra: {managed: true, kubeletPlugin: {}}
  - name: shared
    chip: 910B
    devices: 8
    nodeSelector: {vnpu-mode: soft, schedulingPolicy: elastic}
    devicePlugin: {managed: false}
    dra:
      managed: true
      kubeletPlugin: {}
      softVNPU: {vcannrtInstaller: {}}
