# What a cluster in use would have: a job as the device plugin leaves it, and a card that ClusterD has isolated.
apiVersion: v1
kind: Pod
metadata:
  name: finetune
  namespace: default
  annotations:
    huawei.com/AscendReal: Ascend910-0,Ascend910-1,Ascend910-2,Ascend910-3
spec:
  nodeName: train-1
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
  - name: main
    image: example.com/finetune:v1
    resources:
      limits: {huawei.com/Ascend910: 4}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: clusterd-manual-info-cm
  namespace: cluster-system
data:
  train-2: '{"Total":["Ascend910-6"],"Detail":{"Ascend910-6":[{"FaultCode":"80C98008","FaultLevel":"ManuallySeparateNPU"}]}}'
