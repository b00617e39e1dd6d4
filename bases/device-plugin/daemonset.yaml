apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ascend-device-plugin
  namespace: kube-system
spec:
  selector:
    matchLabels:
      name: ascend-device-plugin-ds
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 1
  template:
    metadata:
      labels:
        name: ascend-device-plugin-ds
    spec:
      serviceAccountName: ascend-device-plugin-sa
      priorityClassName: system-node-critical
      # Only under the Ascend runtime does the plugin hand out devices through it.
      runtimeClassName: ascend
      nodeSelector:
        npu.openfuyao.com/pool: default
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: npu.openfuyao.com/maintenance, operator: DoesNotExist}
              - {key: servertype, operator: NotIn, values: [soc]}
      tolerations:
      - {key: npu.openfuyao.com/not-ready, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend310, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend310P, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend910, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/npu, operator: Exists, effect: NoSchedule}
      - {key: CriticalAddonsOnly, operator: Exists}
      - {key: device-plugin, operator: Equal, value: v2, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      initContainers:
      # The program quits if the driver is not up, and would crash-loop until it is.
      - name: wait-for-driver
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        command: [/bin/sh, -c]
        args:
        - |
          trap 'exit 1' TERM
          until [ -e /host/dev/davinci_manager ] && set -- /host/dev/davinci[0-9]* && [ -e "$1" ]; do
            echo 'waiting for the NPU driver to create its devices'
            sleep 5
          done
        resources:
          requests: {cpu: 50m, memory: 64Mi}
          limits: {cpu: 50m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: dev, mountPath: /host/dev, readOnly: true}
      containers:
      - name: device-plugin-01
        image: hub.oepkgs.net/openfuyao/ascendhub/ascend-k8sdeviceplugin:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/device-plugin]
        args:
        - -logFile=/var/log/mindx-dl/devicePlugin/devicePlugin.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -volcanoType=true
        - -presetVirtualDevice=true
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        - name: HOST_IP
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: status.hostIP}
        resources:
          requests: {cpu: 500m, memory: 500Mi}
          limits: {cpu: 500m, memory: 500Mi}
        securityContext:
          privileged: true
          # Before 26.1.0 the vendor leaves the root writable on 310P nodes.
          readOnlyRootFilesystem: false
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/devicePlugin}
        - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
        - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources}
        - {name: driver, mountPath: /usr/local/Ascend/driver, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        - {name: lingqu-log, mountPath: /var/log/lingqu}
        - {name: data-trace, mountPath: /user/cluster-info/datatrace-config}
        - {name: reset, mountPath: /user/restore/reset}
        - {name: vnpu-lock, mountPath: /run/vnpu_cfg_lock}
      # Every host path has a type: without one, a missing path is made as a directory.
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/devicePlugin, type: DirectoryOrCreate}
      - name: device-plugins
        hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}
      - name: pod-resources
        hostPath: {path: /var/lib/kubelet/pod-resources, type: Directory}
      - name: driver
        hostPath: {path: /usr/local/Ascend/driver, type: Directory}
      - name: tmp
        hostPath: {path: /tmp, type: Directory}
      - name: lingqu-log
        hostPath: {path: /var/log/lingqu, type: DirectoryOrCreate}
      - name: data-trace
        hostPath: {path: /user/cluster-info/datatrace-config, type: DirectoryOrCreate}
      - name: reset
        hostPath: {path: /user/restore/reset, type: DirectoryOrCreate}
      - name: vnpu-lock
        hostPath: {path: /run/vnpu_cfg_lock, type: DirectoryOrCreate}
      - name: dev
        hostPath: {path: /dev, type: Directory}
