# A variable replaces one of its name in place, and reaches init containers. Bare values keep
# their spelling.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  nodeD:
    env:
    - {name: XDL_IP, value: 10.0.0.1}
    - {name: VERSION, value: 24.10}
    - {name: SWITCH, value: on}
    - {name: MODE, value: 0755}
    - {name: COUNT, value: 1e3}
