# A field that does not exist, a path that does not, and a result that the API server would
# reject.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  patches:
  - {target: {kind: Deployment, name: clusterd}, patch: '{spec: {replica: 2}}'}
  - {target: {kind: Deployment, name: clusterd}, patch: '[{op: remove, path: /spec/paused}]'}
  - {target: {kind: Deployment, name: clusterd}, patch: '{spec: {replicas: -1}}'}
