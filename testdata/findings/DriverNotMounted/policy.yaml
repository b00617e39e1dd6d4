# One pool's driver is on another disk. The default pool's path only has a final slash.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  host: {driverPath: /usr/local/Ascend/driver/}
  pools:
  - name: moved
    nodeSelector: {example.com/rack: b}
    host: {driverPath: /opt/ascend/driver}
