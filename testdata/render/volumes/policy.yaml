# Volumes are replaced by name and mounts by path. One volume can be mounted twice, and the init
# container follows the log directory.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  trainer:
    volumeSpec:
      volumes:
      - {name: ranktable, cephfs: {monitors: ["ceph.example.com:6789"]}}
      - {name: scratch, emptyDir: {}}
      volumeMounts:
      - {name: scratch, mountPath: /var/log/mindx-dl/ascend-operator, subPath: logs}
      - {name: scratch, mountPath: /scratch}
