# Without Volcano the wired flags turn off. Its CRDs stay, for the trainer and ClusterD.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  vcscheduler: {managed: false}
  vccontroller: {managed: false}
