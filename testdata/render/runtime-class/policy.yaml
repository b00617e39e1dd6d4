# The class's name reaches the RuntimeClass, the installer and the device plugin.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  operator: {runtimeClass: npu}
  ociRuntime: {default: true, restart: never}
