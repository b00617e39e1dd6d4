# With the driver and runtime unmanaged there is no installer, and nothing is created outside /var
# and /run.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  rscontroller: {managed: false}
  driver: {managed: false}
  ociRuntime: {managed: false, existingClass: npu}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
