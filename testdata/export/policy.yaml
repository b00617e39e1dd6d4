# A made-up policy of the operator, laid out as `kubectl get -o yaml` exports one. It has a status, server-set and
# Helm metadata, defaults written out, retired fields, whole image references in repository, the tags of
# MindCluster 6.0.0, and MindIO switched off.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  annotations:
    meta.helm.sh/release-name: ascend-lab
    meta.helm.sh/release-namespace: lab-system
  creationTimestamp: "2025-06-02T08:00:00Z"
  generation: 11
  labels:
    app.kubernetes.io/instance: ascend-lab
    app.kubernetes.io/managed-by: Helm
  name: cluster
  resourceVersion: "90417"
  uid: 5e0c7a52-0000-4000-8000-000000000002
spec:
  clusterd:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/clusterd
      tag: v6.0.0
    logRotate:
      compress: false
      logFile: /var/log/mindx-dl/clusterd/lab.log
      logLevel: warning
      maxAge: 14
      rotate: 10
    managed: true
  daemonsets:
    imageSpec:
      imagePullPolicy: IfNotPresent
      imagePullSecrets: []
    labels:
      app.kubernetes.io/managed-by: lab-operator
      helm.sh/chart: ascend-lab-1.2.3
    tolerations:
    - effect: NoSchedule
      key: example.com/lab
      operator: Equal
      value: ""
  devicePlugin:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/device-plugin
      tag: v6.0.0
    initImageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: ""
      repository: images.example.com/shell:stable
      tag: ""
    logRotate:
      compress: false
      logFile: /var/log/mindx-dl/devicePlugin/lab.log
      logLevel: warning
      maxAge: 14
      rotate: 10
    managed: true
  driver:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/installer
      tag: stable
    initImageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: ""
      repository: images.example.com/lab/installer:stable
      tag: ""
    logRotate:
      compress: false
      logFile: /var/log/mindx-dl/driver/lab.log
      logLevel: warning
      maxAge: 14
      rotate: 10
    managed: true
    version: 24.1.RC2
  exporter:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/exporter
      tag: v6.0.0
    managed: true
  mindioacp:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/mindio
      tag: stable
    managed: false
    version: 6.0.0
  mindiotft:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/mindio
      tag: stable
    managed: false
  nodeD:
    heartbeatInterval: 10
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/noded
      tag: v6.0.0
    managed: true
    pollInterval: 120
  ociRuntime:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/toolkit
      tag: stable
    initConfigImageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: ""
      repository: images.example.com/lab/toolkit:stable
      tag: ""
    initRuntimeImageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: ""
      repository: images.example.com/lab/runtime:stable
      tag: ""
    interval: 600
    managed: true
  operator:
    imageSpec:
      imagePullPolicy: IfNotPresent
      imagePullSecrets: []
    runtimeClass: ascend
  rscontroller:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/resilience
      tag: v6.0.0
    managed: true
  trainer:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/trainer
      tag: v6.0.0
    initImageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: ""
      repository: images.example.com/tools/shell:stable
      tag: ""
    managed: true
  vccontroller:
    controllerResources:
      limits:
        cpu: 2000m
        memory: 2Gi
      requests:
        cpu: 2000m
        memory: 2Gi
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/volcano-controllers
      tag: v1.9.0-v6.0.0
    managed: true
  vcscheduler:
    imageSpec:
      imagePullPolicy: Always
      imagePullSecrets: []
      registry: images.example.com
      repository: lab/volcano-scheduler
      tag: v1.9.0-v6.0.0
    managed: true
    schedulerResources:
      limits:
        cpu: 750m
        memory: 3Gi
      requests:
        cpu: 750m
        memory: 3Gi
status:
  componentStatuses:
  - name: /components/exporter
    prevState:
      reason: Started
      type: deploying
    state:
      reason: Done
      type: running
  conditions:
  - lastTransitionTime: "2025-06-02T08:04:00Z"
    message: ""
    reason: Done
    status: "True"
    type: Ready
  namespace: lab-system
  phase: Ready
