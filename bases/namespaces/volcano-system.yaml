# Volcano mounts its log directories from the host.
apiVersion: v1
kind: Namespace
metadata:
  name: volcano-system
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
