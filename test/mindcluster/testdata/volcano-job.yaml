apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: half-nodes
  namespace: jobs
spec:
  schedulerName: volcano
  # Our CRD supplies the queue.
  minAvailable: 2
  tasks:
  - name: worker
    replicas: 2
    template:
      metadata:
        labels: {gang: half-nodes}
      spec:
        runtimeClassName: ascend
        restartPolicy: Never
        nodeSelector: {accelerator-type: module-910b-8}
        containers:
        - name: ascend
          image: busybox
          command: [/bin/sh, -c, 'trap exit TERM; ls -d /dev/davinci* /usr/local/Ascend/driver/lib64/driver/*; echo end; sleep 3600 & wait']
          # The device plugin is not told which pod it allocates for, so without this two pods on a node can get each other's cards.
          env:
          - name: ASCEND_VISIBLE_DEVICES
            valueFrom: {fieldRef: {fieldPath: "metadata.annotations['huawei.com/Ascend910']"}}
          resources:
            limits: {huawei.com/Ascend910: 4}
            requests: {huawei.com/Ascend910: 4}
