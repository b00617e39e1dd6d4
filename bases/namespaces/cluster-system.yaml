# ClusterD and NodeD keep ConfigMaps here. No pod of ours runs here, but openFuyao's platform
# runs its own, so the namespace gets no Pod Security label from us.
apiVersion: v1
kind: Namespace
metadata:
  name: cluster-system
