# vNPU's device plugin and the installer of its library are privileged.
apiVersion: v1
kind: Namespace
metadata:
  name: xpu
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
