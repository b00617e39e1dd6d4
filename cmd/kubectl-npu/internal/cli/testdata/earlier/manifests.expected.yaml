# Exported by kubectl npu export from a stack that came from MindCluster's manifests or chart.
#
# Nothing runs these images today, and the nodes must be able to pull them. Name our own image in agent.imageSpec:
#   - hub.oepkgs.net/openfuyao/busybox:1.36.1
#   - localhost/npu-agent:VERSION
#
# The policy leaves out these workloads:
#   - DaemonSet team/ascend-device-plugin: its namespace may be a tenant's; if it is yours, pass --trust-namespace
#   - DaemonSet team/mindio-acp: its namespace may be a tenant's; if it is yours, pass --trust-namespace
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  kubernetesVersion: SERVER
  host:
    runtimeEndpoint: unix:///run/k3s/containerd/containerd.sock
  driver:
    managed: false
  ociRuntime:
    managed: false
  devicePlugin:
    imageSpec:
      repository: ascend-k8sdeviceplugin
      tag: v7.3.0
      imagePullPolicy: Never
    volumeSpec:
      volumes:
      - name: clock
        hostPath:
          path: /etc/localtime
      volumeMounts:
      - name: clock
        readOnly: true
        mountPath: /etc/localtime
    flags:
      listWatchPeriod: "10"
  nodeD:
    managed: false
  exporter:
    imageSpec:
      repository: npu-exporter
      tag: v7.3.0
    env:
    - name: POD_IP
      valueFrom:
        fieldRef:
          fieldPath: status.podIP
    nodeSelector:
      example.com/monitored: "true"
    updateStrategy:
      rollingUpdate:
        maxUnavailable: "10%"
    podLabels:
      team: platform
    podAnnotations:
      example.com/note: |-
        yes
        # no: comment
    flags:
      ip: "$(POD_IP)"
      port: "9100"
  mindiotft:
    managed: false
  mindioacp:
    managed: false
  trainer:
    managed: false
  clusterd:
    managed: false
  rscontroller:
    managed: false
  vccontroller:
    imageSpec:
      repository: volcanosh/vc-controller-manager
      tag: v1.9.0
    commandSpec:
      command:
      - /bin/ash
      args:
      - -c
      - ulimit -n 65536; /vc-controller-manager --worker-threads=12
    selectorLabels:
      app: controllers
  vcscheduler:
    imageSpec:
      repository: volcanosh/vc-scheduler
      tag: v1.9.0
    nodeSelector:
      masterselector: dls-master-node
    flags:
      leader-elect: "true"
      schedule-period: "2s"
      v: "4"
    schedulerConfigMap: |-
      actions: "enqueue, allocate, preempt"
      tiers:
      - plugins: [{name: gang}, {name: volcano-npu_v7.3.0_linux-aarch64}]
      configurations:
      - {name: init-params, arguments: {"grace-over-time": "120", "useClusterInfoManager": "false"}}
  pools:
  - name: "310p"
    chip: "310P"
    devicePlugin:
      flags:
        shareDevCount: "4"
        volcanoType: "false"
      logRotate:
        logLevel: debug
  - name: "910b"
    chip: "910B"
    acceleratorType: module-910b-8
    host:
      kubeletRoot: /data/kubelet
    devicePlugin:
      resources:
        limits:
          memory: "1Gi"
        requests:
          memory: "1Gi"
      volumeSpec:
        volumes:
        - name: reset
          hostPath:
            path: /user/restore/reset
            type: DirectoryOrCreate
      tolerations:
      - key: example.com/training
        operator: Exists
      flags:
        hotReset: "2"
  patches:
  - patch: |
      [{"op":"add","path":"/spec/template/spec/volumes/-","value":{"name":"old-tmp","secret":{"secretName":"proxy"}}},
       {"op":"add","path":"/spec/template/spec/containers/-","value":{"name":"proxy","image":"registry.example.com/proxy:3","resources":{},"volumeMounts":[{"name":"old-tmp","mountPath":"/certificates"}],"imagePullPolicy":"IfNotPresent"}},
       {"op":"add","path":"/spec/template/spec/hostAliases","value":[{"ip":"10.0.0.9","hostnames":["metrics"]}]}]
    target:
      kind: DaemonSet
      name: npu-exporter-310p
      namespace: npu-exporter
  - patch: |
      [{"op":"add","path":"/spec/template/spec/volumes/-","value":{"name":"old-tmp","secret":{"secretName":"proxy"}}},
       {"op":"add","path":"/spec/template/spec/containers/-","value":{"name":"proxy","image":"registry.example.com/proxy:3","resources":{},"volumeMounts":[{"name":"old-tmp","mountPath":"/certificates"}],"imagePullPolicy":"IfNotPresent"}},
       {"op":"add","path":"/spec/template/spec/hostAliases","value":[{"ip":"10.0.0.9","hostnames":["metrics"]}]}]
    target:
      kind: DaemonSet
      name: npu-exporter-910b
      namespace: npu-exporter
  - patch: |
      [{"op":"add","path":"/spec/replicas","value":2}]
    target:
      kind: Deployment
      name: volcano-scheduler
      namespace: volcano-system
