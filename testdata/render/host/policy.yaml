# The device-plugin directory does not move with the kubelet's root, and paths in the containers
# stay.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  host: {kubeletRoot: /data/kubelet, driverPath: /opt/ascend/driver, runtimeConfig: /etc/engine/config.toml}
