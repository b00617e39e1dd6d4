# Exported by kubectl npu export from a stack that came from MindCluster's manifests or chart.
#
# The rendered stack does these in its own way:
#   - DaemonSet kube-system/ascend-device-plugin-daemonset: init container init-log-setup is replaced (pools 310p, 910b)
#
# Nothing runs these images today, and the nodes must be able to pull them. Name our own image in agent.imageSpec:
#   - hub.oepkgs.net/openfuyao/busybox:1.36.1
#   - localhost/npu-agent:VERSION
#
# The policy leaves out these workloads:
#   - Deployment mindx-dl/dashboard: no component of npu-render stands for it
#   - DaemonSet team/ascend-device-plugin: its namespace may be a tenant's; if it is yours, pass --trust-namespace
#   - DaemonSet team/mindio-acp: its namespace may be a tenant's; if it is yours, pass --trust-namespace
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  release: v26.1.0
  kubernetesVersion: SERVER
  images:
    pullSecrets:
    - regcred
  driver:
    managed: false
  ociRuntime:
    managed: false
  devicePlugin:
    imageSpec:
      repository: registry.example.com/ascendhub/ascend-k8sdeviceplugin
      tag: v26.1.0
    env:
    - name: MOUNT_BY_RUNTIME_FOR_DP
      value: "true"
    volumeSpec:
      volumes:
      - name: faults
        configMap:
          name: own-fault-codes
      volumeMounts:
      - name: faults
        mountPath: /usr/local/faultCode.json
        subPath: faultCode.json
    livenessProbe:
      initialDelaySeconds: 90
    flags:
      hotReset: "0"
  nodeD:
    managed: false
  exporter:
    managed: false
  mindiotft:
    managed: false
  mindioacp:
    managed: false
  trainer:
    managed: false
  clusterd:
    imageSpec:
      repository: registry.example.com/ascendhub/clusterd
      tag: v26.1.0
    resources:
      limits:
        cpu: "4"
        memory: "8Gi"
      requests:
        cpu: "4"
        memory: "8Gi"
    logRotate:
      rotate: 90
  rscontroller:
    managed: false
  vccontroller:
    managed: false
  vcscheduler:
    imageSpec:
      repository: registry.example.com/ascendhub/vc-scheduler
      tag: v1.9.0-v26.1.0
    arguments:
      grace-over-time: "120"
  pools:
  - name: "310p"
    chip: "310P"
  - name: "910b"
    chip: "910B"
    acceleratorType: module-910b-8
  patches:
  - patch: |
      [{"op":"add","path":"/data/manually_separate_policy.conf","value":"enabled: false"}]
    target:
      kind: ConfigMap
      name: clusterd-config-cm
      namespace: cluster-system
  inferOperator:
    managed: true
    imageSpec:
      repository: registry.example.com/ascendhub/infer-operator
      tag: v26.1.0
    selectorLabels:
      app: infer
