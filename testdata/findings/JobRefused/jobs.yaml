# PyTorch needs a Master, and the trainer needs a container named ascend.
apiVersion: mindxdl.gitee.com/v1
kind: AscendJob
metadata:
  name: job
  labels: {framework: pytorch}
spec:
  replicaSpecs:
    Worker:
      template:
        spec:
          schedulerName: volcano
          runtimeClassName: ascend
          nodeSelector: {accelerator-type: module-910b-8}
          containers:
          - name: main
            image: registry.example.com/job:v1
            resources:
              requests: {huawei.com/Ascend910: 8}
              limits: {huawei.com/Ascend910: 8}
