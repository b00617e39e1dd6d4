apiVersion: mindcluster.huawei.com/v1
kind: InferServiceSet
metadata:
  name: chat
  namespace: jobs
spec:
  replicas: 1
  template:
    roles:
    - name: decode
      replicas: 1
      workload: {apiVersion: apps/v1, kind: Deployment}
      metadata:
        labels: {infer.huawei.com/gang-schedule: "true"}
      services:
      - name: chat
        spec:
          ports: [{name: http, port: 80, targetPort: 8000}]
      spec:
        replicas: 2
        selector:
          matchLabels: {gang: chat}
        template:
          metadata:
            labels: {gang: chat}
          spec:
            schedulerName: volcano
            runtimeClassName: ascend
            nodeSelector: {accelerator-type: module-910b-8}
            containers:
            - name: ascend
              image: busybox
              command: [/bin/sh, -c, 'trap exit TERM; ls -d /dev/davinci* /usr/local/Ascend/driver/lib64/driver/*; echo end; sleep 3600 & wait']
              resources:
                limits: {huawei.com/Ascend910: 8}
                requests: {huawei.com/Ascend910: 8}
