apiVersion: v1
kind: ConfigMap
metadata:
  name: vnpu.node-mode.config
  namespace: xpu
data:
  # A node that is not listed is soft. Without the key the plugin crashes.
  node-mode.config.yaml: |
    nodeConfigs: []
