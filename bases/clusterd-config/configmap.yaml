# Read by ClusterD from MindCluster 26.0.0: when to isolate a card that keeps failing.
apiVersion: v1
kind: ConfigMap
metadata:
  name: clusterd-config-cm
  namespace: cluster-system
data:
  manually_separate_policy.conf: |
    enabled: true
    separate:
      fault_window_hours: 24
      fault_threshold: 3
    release:
      fault_free_hours: 48
