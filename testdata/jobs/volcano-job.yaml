apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: train
  namespace: default
spec:
  schedulerName: volcano
  queue: default
  minAvailable: 2
  maxRetry: 3
  plugins: {ssh: [], svc: []}
  policies: [{event: PodEvicted, action: RestartJob}]
  tasks:
  - name: worker
    replicas: 2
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
