apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: noded
  namespace: mindx-dl
spec:
  selector:
    matchLabels:
      app: noded
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: noded
    spec:
      serviceAccountName: noded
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
        image: hub.oepkgs.net/openfuyao/ascendhub/noded:v7.3.0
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
      - name: noded
        image: hub.oepkgs.net/openfuyao/ascendhub/noded:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/noded]
        args:
        - -logFile=/var/log/mindx-dl/noded/noded.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -reportInterval=5
        - -monitorPeriod=60
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        - name: XDL_IP
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: status.hostIP}
        resources:
          requests: {cpu: 500m, memory: 300Mi}
          limits: {cpu: 500m, memory: 300Mi}
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/noded}
        - {name: driver, mountPath: /usr/local/Ascend/driver, readOnly: true}
        - {name: dev, mountPath: /dev}
        - {name: pingmesh, mountPath: /user/mind-cluster/pingmesh}
        - {name: profiling, mountPath: /user/cluster-info/profiling}
      # Every host path has a type: without one, a missing path is made as a directory.
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/noded, type: DirectoryOrCreate}
      - name: driver
        hostPath: {path: /usr/local/Ascend/driver, type: Directory}
      - name: dev
        hostPath: {path: /dev, type: Directory}
      - name: pingmesh
        hostPath: {path: /user/mind-cluster/pingmesh, type: DirectoryOrCreate}
      - name: profiling
        hostPath: {path: /user/cluster-info/profiling, type: DirectoryOrCreate}
