# The variable overrides the scheduler's choice of cards.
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
    env:
    - {name: ASCEND_VISIBLE_DEVICES, value: "0"}
    resources:
      limits: {huawei.com/Ascend910: 1}
