# A card that ClusterD has isolated.
apiVersion: v1
kind: ConfigMap
metadata:
  name: clusterd-manual-info-cm
  namespace: cluster-system
data:
  train-2: '{"Total":["Ascend910-6"],"Detail":{"Ascend910-6":[{"FaultCode":"80C98008","FaultLevel":"ManuallySeparateNPU"}]}}'
