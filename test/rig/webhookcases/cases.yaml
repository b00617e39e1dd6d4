# Edits of a bare Volcano Job, and the field that `check` names if the webhook refuses the result.
# The versions of Volcano that a case holds for are all, unless it says.
job:
  apiVersion: batch.volcano.sh/v1alpha1
  kind: Job
  metadata: {name: job, namespace: jobs}
  spec:
    tasks:
    - replicas: 2
      template:
        spec:
          runtimeClassName: ascend
          restartPolicy: Never
          nodeSelector: {accelerator-type: module-910b-8}
          containers:
          - name: ascend
            image: job
            resources: {requests: {huawei.com/Ascend910: 8}, limits: {huawei.com/Ascend910: 8}}
cases:
- {}
- {spec: {maxRetry: -1}, refused: spec.maxRetry}
- {spec: {minAvailable: -1}, refused: spec.minAvailable}
- {spec: {ttlSecondsAfterFinished: -1}, refused: spec.ttlSecondsAfterFinished}
- {spec: {queue: root}, versions: {from: 1.12.0}, refused: spec.queue}
- {task: {minAvailable: 1}}
- {task: {minAvailable: 3}, spec: {minAvailable: 2}, refused: "spec.tasks[0].minAvailable"}
- {task: {name: Worker}, refused: "spec.tasks[0].name"}
- {task: {name: a-task-whose-name-just-fits-beside-the-job-and-the-number}}
- {task: {name: a-task-whose-name-is-one-too-long-beside-job-and-its-index}, refused: "spec.tasks[0].name"}
- {task: {topologyPolicy: none}}
- {task: {topologyPolicy: restricted}, refused: "spec.tasks[0].topologyPolicy"}
- {task: {dependsOn: {name: [default0]}}, refused: "spec.tasks[0].dependsOn"}
- {task: {dependsOn: {name: [other]}}, refused: "spec.tasks[0].dependsOn"}

- {spec: {policies: [{event: PodEvicted, events: [PodEvicted, PodFailed], action: RestartJob}, {exitCode: 3, action: Ignore}]}}
- {spec: {policies: [{event: PodFailed, action: Ignore}]}, refused: "spec.policies[0].action"}
- {task: {policies: [{event: PodFailed}]}, refused: "spec.tasks[0].policies[0].action"}
- {spec: {policies: [{event: PodFailed, action: RestartPod}]}, versions: {from: 1.12.0}}
- {spec: {policies: [{event: PodFailed, action: RestartPod}]}, versions: {before: 1.12.0}, refused: "spec.policies[0].action"}
- {spec: {policies: [{event: OutOfSync, action: AbortJob}]}, refused: "spec.policies[0]"}
- {spec: {policies: [{action: AbortJob}]}, refused: "spec.policies[0]"}
- {spec: {policies: [{event: PodFailed, exitCode: 1, action: AbortJob}]}, refused: "spec.policies[0]"}
- {spec: {policies: [{exitCode: 0, action: AbortJob}]}, refused: "spec.policies[0].exitCode"}
- {spec: {policies: [{exitCode: 1, action: AbortJob}, {exitCode: 1, action: RestartJob}]}, refused: "spec.policies[1].exitCode"}
- {spec: {policies: [{event: PodFailed, action: AbortJob}, {event: PodFailed, action: RestartJob}]}, refused: "spec.policies[1]"}
- {spec: {policies: [{event: "*", action: AbortJob}]}}
- {spec: {policies: [{events: ["*", PodFailed], action: AbortJob}]}, refused: spec.policies}

- {spec: {plugins: {env: [], svc: [], pytorch: []}}}
- {spec: {plugins: {hcclrank: []}}, versions: {from: 1.15.0}}
- {spec: {plugins: {hcclrank: []}}, versions: {before: 1.15.0}, refused: "spec.plugins[hcclrank]"}
- {spec: {plugins: {mpi: [--master=default0, --worker, default0]}}}
- {spec: {plugins: {mpi: [--worker=default0]}}, refused: "spec.plugins[mpi]"}
- {spec: {plugins: {mpi: [--master=default0]}}, versions: {from: 1.15.0}}
- {spec: {plugins: {mpi: [--master=default0]}}, versions: {before: 1.15.0}, refused: "spec.plugins[mpi]"}

- {spec: {volumes: [{mountPath: /a, volumeClaimName: a}, {mountPath: /b, volumeClaim: {}}]}}
- {spec: {volumes: [{mountPath: /a, volumeClaimName: a}, {mountPath: /a, volumeClaimName: b}]}, refused: "spec.volumes[1].mountPath"}
- {spec: {volumes: [{mountPath: /a}]}, refused: "spec.volumes[0]"}
- {spec: {volumes: [{mountPath: /a, volumeClaimName: a, volumeClaim: {}}]}, refused: "spec.volumes[0]"}
- {spec: {volumes: [{mountPath: /a, volumeClaimName: A}]}, refused: "spec.volumes[0].volumeClaimName"}
