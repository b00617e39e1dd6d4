# The chip's name is not the resource's.
apiVersion: v1
kind: Pod
metadata:
  name: job
spec:
  schedulerName: volcano
  runtimeClassName: ascend
  nodeSelector: {accelerator-type: module-910b-8}
  containers:
  - name: main
    image: registry.example.com/job:v1
    resources:
      limits: {huawei.com/Ascend910B: 1}
