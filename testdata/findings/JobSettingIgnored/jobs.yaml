# A value that the scheduler does not know.
apiVersion: v1
kind: Pod
metadata:
  name: job
  labels: {fault-scheduling: graceful}
spec:
  schedulerName: volcano
  runtimeClassName: ascend
  nodeSelector: {accelerator-type: module-910b-8}
  containers:
  - name: main
    image: registry.example.com/job:v1
    resources:
      limits: {huawei.com/Ascend910: 1}
