# The component's selector wins over the DaemonSets', tolerations are not repeated, and the agent
# still runs everywhere.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
  daemonsets:
    nodeSelector: {example.com/zone: a}
    tolerations: [{key: dedicated, value: npu}]
  nodeD:
    nodeSelector: {example.com/zone: b}
    tolerations: [{key: dedicated, operator: Equal, value: npu}]
  clusterd:
    nodeSelector: {masterselector: dls-master-node}
