# No runtime class.
apiVersion: v1
kind: Pod
metadata:
  name: job
spec:
  schedulerName: volcano
  nodeSelector: {accelerator-type: module-910b-8}
  containers:
  - name: main
    image: registry.example.com/job:v1
    resources:
      limits: {huawei.com/Ascend910: 1}
