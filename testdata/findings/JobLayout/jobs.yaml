# The job that most people write first: it names no layout.
apiVersion: v1
kind: Pod
metadata:
  name: job
spec:
  schedulerName: volcano
  runtimeClassName: ascend
  containers:
  - name: main
    image: registry.example.com/job:v1
    resources:
      limits: {huawei.com/Ascend910: 1}
