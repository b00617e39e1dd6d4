# A cluster that already has Volcano: neither its programs nor its CRDs are rendered.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  rscontroller:
    managed: false
  driver:
    version: "25.5.0"
  volcano:
    flavor: external
  devicePlugin:
    flags:
      # "false" for Volcano's own images, which lack MindCluster's NPU plugin and so pick no
      # cards. Remove this if your scheduler has the plugin.
      volcanoType: "false"
