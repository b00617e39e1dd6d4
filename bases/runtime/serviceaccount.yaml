apiVersion: v1
kind: ServiceAccount
metadata:
  name: ascend-runtime-containerd
  namespace: npu-system
automountServiceAccountToken: false
