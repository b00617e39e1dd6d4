# The exporter is privileged.
apiVersion: v1
kind: Namespace
metadata:
  name: npu-exporter
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
