# Exported by kubectl npu export from a stack that came from openFuyao's operator.
#
# The rendered stack does these in its own way:
#   - DaemonSet default/ascend-runtime-containerd: command line is replaced (pools 310p, 910b)
#   - DaemonSet default/ascend-runtime-containerd: init container deliver is replaced (pools 310p, 910b)
#   - DaemonSet default/ascend-runtime-containerd: init container configure is replaced (pools 310p, 910b)
#   - DaemonSet default/npu-driver: command line is replaced (pools 310p, 910b)
#   - DaemonSet default/npu-driver: init container install is replaced (pools 310p, 910b)
#   - DaemonSet kube-system/ascend-device-plugin: init container logs is replaced (pools 310p, 910b)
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
  release: v6.0.0
  namespace: default
  kubernetesVersion: SERVER
  operator:
    runtimeClass: npu
  daemonsets:
    tolerations:
    - key: node-role.kubernetes.io/master
      operator: Equal
      effect: NoSchedule
  driver:
    imageSpec:
      repository: images.example.com/lab/npu-driver-installer
      tag: "1"
    env:
    - name: HOST_DRIVER_SOURCE_PATH
      value: /srv/packages
    selectorLabels:
      app: old-driver
    initImageSpec:
      repository: images.example.com/lab/npu-driver-installer
      tag: "1"
    version: "25.0.RC1"
  ociRuntime:
    imageSpec:
      repository: images.example.com/lab/npu-container-toolkit
      tag: "1"
    initRuntimeImageSpec:
      repository: images.example.com/lab/ascend-docker-runtime
      tag: v6.0.0
    initConfigImageSpec:
      repository: images.example.com/lab/npu-container-toolkit
      tag: "1"
  devicePlugin:
    imageSpec:
      repository: images.example.com/lab/ascend-k8sdeviceplugin
      tag: v6.0.0
      imagePullPolicy: Always
    selectorLabels:
      app: old-plugin
    flags:
      volcanoType: "false"
    logRotate:
      logLevel: warning
    initImageSpec:
      repository: images.example.com/library/busybox
      tag: latest
      imagePullPolicy: Always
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
    managed: false
  rscontroller:
    managed: false
  vccontroller:
    managed: false
  vcscheduler:
    imageSpec:
      repository: images.example.com/lab/vc-scheduler
      tag: v1.9.0-v6.0.0
  pools:
  - name: "310p"
    chip: "310P"
  - name: "910b"
    chip: "910B"
    acceleratorType: module-910b-8
