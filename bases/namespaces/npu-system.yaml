# The agent mounts host paths, and the installers are privileged.
apiVersion: v1
kind: Namespace
metadata:
  name: npu-system
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    pod-security.kubernetes.io/audit: privileged
