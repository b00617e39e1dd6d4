# Without Volcano's webhook nothing fills in the gang size.
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: job
spec:
  tasks:
  - name: worker
    replicas: 2
    template:
      spec:
        schedulerName: volcano
        runtimeClassName: ascend
        nodeSelector: {accelerator-type: module-910b-8}
        containers:
        - name: main
          image: registry.example.com/job:v1
          resources:
            requests: {huawei.com/Ascend910: 4}
            limits: {huawei.com/Ascend910: 4}
