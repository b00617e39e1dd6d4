apiVersion: mindxdl.gitee.com/v1
kind: AscendJob
metadata:
  name: train
  namespace: default
  labels: {framework: pytorch}
spec:
  schedulerName: volcano
  successPolicy: AllWorkers
  runPolicy:
    activeDeadlineSeconds: 2419200
    backoffLimit: 3
    cleanPodPolicy: None
    ttlSecondsAfterFinished: 3600
    schedulingPolicy:
      minAvailable: 1
      minResources: {huawei.com/Ascend910: 8, memory: 1Gi}
      priorityClass: high
      queue: default
  replicaSpecs:
    Master:
      replicas: 1
      restartPolicy: Never
      template:
        metadata:
          labels: {team: ml}
          annotations: {example.com/note: kept}
        spec:
          hostNetwork: true
          nodeSelector: {accelerator-type: module-910b-8}
          containers:
          - name: ascend
            image: registry.example.com/train:1
            command: [python, train.py]
            env:
            - name: XDL_IP
              valueFrom: {fieldRef: {fieldPath: status.hostIP}}
            ports: [{name: ascendjob-port, containerPort: 2222}]
            resources:
              limits: {huawei.com/Ascend910: 8}
            volumeMounts: [{name: data, mountPath: /data}]
          volumes:
          - name: data
            persistentVolumeClaim: {claimName: data}
