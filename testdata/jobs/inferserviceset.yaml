apiVersion: mindcluster.huawei.com/v1
kind: InferServiceSet
metadata:
  name: chat
spec:
  replicas: 1
  template:
    schedulingStrategy: {type: Priority}
    roles:
    - name: decode
      replicas: 1
      priority: 1
      workload: {apiVersion: apps/v1, kind: Deployment}
      metadata:
        labels: {infer.huawei.com/gang-schedule: "true"}
        annotations: {example.com/model: chat}
      services:
      - name: chat
        metadata:
          labels: {example.com/model: chat}
        spec:
          ports: [{name: http, port: 80, targetPort: 8000}]
      scalingPolicy:
        type: HPA
        spec: {minReplicas: 1, maxReplicas: 4}
      spec:
        replicas: 2
        selector:
          matchLabels: {app: chat}
        template:
          metadata:
            labels: {app: chat}
          spec:
            schedulerName: volcano
            containers:
            - name: server
              image: registry.example.com/chat:1
              resources:
                limits: {huawei.com/Ascend910: 4}
