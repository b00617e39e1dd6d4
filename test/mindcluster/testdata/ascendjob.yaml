apiVersion: mindxdl.gitee.com/v1
kind: AscendJob
metadata:
  name: whole-nodes
  namespace: jobs
  labels: {framework: pytorch, ring-controller.atlas: ascend-910b}
spec:
  schedulerName: volcano
  runPolicy:
    schedulingPolicy: {minAvailable: 2} # Our CRD supplies the queue.
  replicaSpecs:
    Master: &role
      replicas: 1
      restartPolicy: Never
      template:
        metadata:
          labels: {gang: whole-nodes, ring-controller.atlas: ascend-910b}
        spec:
          runtimeClassName: ascend
          nodeSelector: {accelerator-type: module-910b-8}
          containers:
          - name: ascend
            image: busybox
            command: [/bin/sh, -c, 'trap exit TERM; ls -d /dev/davinci* /usr/local/Ascend/driver/lib64/driver/*; echo end; sleep 3600 & wait']
            resources:
              limits: {huawei.com/Ascend910: 8}
              requests: {huawei.com/Ascend910: 8}
            volumeMounts: [{name: ranktable, mountPath: /user/serverid/devindex/config}]
          volumes:
          - name: ranktable
            hostPath: {path: /user/mindx-dl/ranktable/jobs.whole-nodes, type: DirectoryOrCreate}
    Worker: *role
