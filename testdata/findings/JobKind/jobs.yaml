# A sound AscendJob.
apiVersion: mindxdl.gitee.com/v1
kind: AscendJob
metadata:
  name: job
  labels: {framework: pytorch}
spec:
  replicaSpecs:
    Master:
      template:
        spec:
          schedulerName: volcano
          runtimeClassName: ascend
          nodeSelector: {accelerator-type: module-910b-8}
          containers:
          - name: ascend
            image: registry.example.com/job:v1
            resources:
              requests: {huawei.com/Ascend910: 8}
              limits: {huawei.com/Ascend910: 8}
