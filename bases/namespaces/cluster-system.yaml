# ClusterD and NodeD keep ConfigMaps here. No pod runs here.
apiVersion: v1
kind: Namespace
metadata:
  name: cluster-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
    pod-security.kubernetes.io/audit: restricted
