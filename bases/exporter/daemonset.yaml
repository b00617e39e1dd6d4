apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-exporter
  namespace: npu-exporter
spec:
  selector:
    matchLabels:
      app: npu-exporter
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: npu-exporter
        npu.openfuyao.com/component: exporter
    spec:
      serviceAccountName: npu-exporter
      automountServiceAccountToken: false
      nodeSelector:
        npu.openfuyao.com/pool: default
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: npu.openfuyao.com/maintenance, operator: DoesNotExist}
      tolerations:
      - {key: npu.openfuyao.com/not-ready, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend310, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend310P, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend910, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/npu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      initContainers:
      # The program quits if the driver is not up, and would crash-loop until it is.
      - name: wait-for-driver
        image: hub.oepkgs.net/openfuyao/ascendhub/npu-exporter:v7.3.0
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
      - name: npu-exporter
        image: hub.oepkgs.net/openfuyao/ascendhub/npu-exporter:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/npu-exporter]
        args:
        - -logFile=/var/log/mindx-dl/npu-exporter/npu-exporter.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -ip=0.0.0.0
        - -port=8082
        - -updateTime=5
        - -containerMode=containerd
        - -containerd=/run/containerd/containerd.sock
        - -endpoint=/run/containerd/containerd.sock
        ports:
        - {name: http, containerPort: 8082, protocol: TCP}
        readinessProbe:
          tcpSocket: {port: http}
          periodSeconds: 10
        resources:
          requests: {cpu: "1", memory: 1000Mi}
          limits: {cpu: "1", memory: 1000Mi}
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/npu-exporter}
        - {name: driver, mountPath: /usr/local/Ascend/driver, readOnly: true}
        - {name: dcmi, mountPath: /usr/local/dcmi, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        - {name: engine, mountPath: /run/containerd, readOnly: true}
      # Every host path has a type: without one, a missing path is made as a directory.
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/npu-exporter, type: DirectoryOrCreate}
      - name: driver
        hostPath: {path: /usr/local/Ascend/driver, type: Directory}
      - name: dcmi
        hostPath: {path: /usr/local/dcmi, type: Directory}
      - name: tmp
        hostPath: {path: /tmp, type: Directory}
      - name: engine
        hostPath: {path: /run/containerd, type: DirectoryOrCreate}
      - name: dev
        hostPath: {path: /dev, type: Directory}
