apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-device-plugin-daemonset
  namespace: xpu
spec:
  selector:
    matchLabels:
      app: npu-device-plugin
  # A start applies the cards' modes, so a node changes only when its pod is deleted.
  updateStrategy:
    type: OnDelete
  template:
    metadata:
      labels:
        app: npu-device-plugin
    spec:
      serviceAccountName: npu-device-plugin
      priorityClassName: system-node-critical
      nodeSelector:
        npu.openfuyao.com/pool: default
        # The agent writes this once no job holds a card through another plugin.
        npu.openfuyao.com/plugin: vnpu
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: npu.openfuyao.com/maintenance, operator: DoesNotExist}
        # The scheduler heeds this in both directions, so no node ever runs two plugins.
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            namespaces: [kube-system]
            labelSelector:
              matchExpressions:
              - {key: npu.openfuyao.com/component, operator: In, values: [devicePlugin]}
      tolerations:
      - {key: npu.openfuyao.com/not-ready, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: npu-device-plugin
        image: cr.openfuyao.cn/openfuyao/vnpu/npu-device-plugin:latest
        imagePullPolicy: IfNotPresent
        command: [/opt/xpu/bin/npu-device-plugin]
        args:
        - --device-split-count=20
        - --logging-console=true
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
        securityContext:
          privileged: true
        volumeMounts:
        - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
        - {name: ascend, mountPath: /usr/local/Ascend, readOnly: true}
        - {name: npu-smi, mountPath: /usr/local/bin/npu-smi, readOnly: true}
        - {name: davinci-manager, mountPath: /dev/davinci_manager}
        - {name: var-lib-xpu, mountPath: /var/lib/xpu}
        - {name: cgroup, mountPath: /sys/fs/cgroup, readOnly: true}
        - {name: log, mountPath: /var/log/xpu/xpu-device-plugin}
      volumes:
      - name: device-plugins
        hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}
      - name: ascend
        hostPath: {path: /usr/local/Ascend, type: Directory}
      - name: npu-smi
        hostPath: {path: /usr/local/bin/npu-smi, type: File}
      # The kubelet holds the pod back until the driver has made this device.
      - name: davinci-manager
        hostPath: {path: /dev/davinci_manager, type: CharDevice}
      - name: var-lib-xpu
        hostPath: {path: /var/lib/xpu, type: DirectoryOrCreate}
      # The plugin reads memory/ below it, which a host with cgroup v2 lacks.
      - name: cgroup
        hostPath: {path: /sys/fs/cgroup, type: Directory}
      - name: log
        hostPath: {path: /var/log/xpu/xpu-device-plugin, type: DirectoryOrCreate}
