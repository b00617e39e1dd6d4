apiVersion: mindxdl.gitee.com/v1
kind: AscendJob
metadata:
  name: train
  labels:
    framework: pytorch
spec:
  schedulerName: volcano
  runPolicy:
    schedulingPolicy:
      queue: default
      minAvailable: 2 # The master and all workers. They start together, or not at all.
  replicaSpecs:
    Master: # Trains too, as node 0.
      replicas: 1
      restartPolicy: Never
      template: &pod
        spec:
          runtimeClassName: ascend
          nodeSelector:
            accelerator-type: module-910b-8 # Also tells the scheduler how the cards are wired.
          containers:
          - name: ascend # The trainer sets its variables in the container of this name.
            image: quay.io/ascend/torch-npu:2.7.1.post4-cann9.0.0-910b-ubuntu22.04-py3.11
            # Not "command": the image's entry point sets up CANN.
            args: [bash, /code/launch.sh]
            env:
            - name: ASCEND_VISIBLE_DEVICES # The cards that Volcano chose.
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['huawei.com/Ascend910']
            # The processes find each other over the pod's network. Tensors go over the cards' own.
            - {name: HCCL_SOCKET_IFNAME, value: eth0}
            - {name: GLOO_SOCKET_IFNAME, value: eth0}
            resources:
              requests: {huawei.com/Ascend910: 8, cpu: "1"}
              limits: {huawei.com/Ascend910: 8}
            volumeMounts:
            - {name: code, mountPath: /code}
            - {name: shared-memory, mountPath: /dev/shm}
          volumes:
          - name: code
            configMap: {name: train-code}
          - name: shared-memory # Data loaders need more than a container's usual 64 MiB.
            emptyDir: {medium: Memory}
    Worker:
      replicas: 1
      restartPolicy: Never
      template: *pod
