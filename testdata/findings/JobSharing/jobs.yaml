# Soft sharing, which this pool does not have.
apiVersion: v1
kind: Pod
metadata:
  name: job
  labels:
    huawei.com/scheduler.softShareDev.aicoreQuota: "50"
  annotations: {huawei.com/schedule_policy: chip1-softShareDev}
spec:
  schedulerName: volcano
  runtimeClassName: ascend
  nodeSelector: {accelerator-type: module-910b-8}
  containers:
  - name: main
    image: registry.example.com/job:v1
    resources:
      limits: {huawei.com/Ascend910: 50}
