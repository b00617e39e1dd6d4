# NodeD is privileged, and the other programs log to host paths.
apiVersion: v1
kind: Namespace
metadata:
  name: mindx-dl
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
