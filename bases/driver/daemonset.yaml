apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-driver
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: npu-driver
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app: npu-driver
    spec:
      serviceAccountName: npu-driver
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      # hostPID shows who holds a device. hostNetwork lets packages download
      # before the node has a pod network.
      hostPID: true
      hostNetwork: true
      nodeSelector:
        npu.openfuyao.com/pool: default
      tolerations:
      - key: npu.openfuyao.com/not-ready
        operator: Exists
        effect: NoSchedule
      securityContext:
        runAsUser: 0
        runAsGroup: 0
      initContainers:
      - name: npu-setup
        image: localhost/npu-agent:dev
        imagePullPolicy: IfNotPresent
        command: [/npu-setup, copy]
        args:
        - --to=/setup/npu-setup
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: setup
          mountPath: /setup
      - name: payload
        image: cr.openfuyao.cn/openfuyao/npu-driver-installer:latest
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, stage, driver]
        args:
        - --to=/setup/payload
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            add: [DAC_OVERRIDE] # the image's files may belong to any user
            drop: [ALL]
        volumeMounts:
        - name: setup
          mountPath: /setup
      containers:
      - name: npu-driver
        image: cr.openfuyao.cn/openfuyao/npu-driver-installer:latest
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, driver]
        args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/setup/payload
        - --approval-file=/annotations/approved-driver-version
        - --source=auto
        - --driver-path=/usr/local/Ascend/driver
        - --log-level=info
        - --log-file=/var/log/mindx-dl/driver/driver.log
        - --log-max-backups=30
        - --log-max-age=7
        env:
        - name: DRIVER_VERSION
          value: 25.3.RC1
        - name: HOST_DRIVER_SOURCE_PATH
          value: /tmp/driver_pkg
        readinessProbe:
          exec:
            command: [/setup/npu-setup, ready, --status-file=/setup/status]
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          privileged: true
        volumeMounts:
        - name: setup
          mountPath: /setup
        - name: host
          mountPath: /host
          mountPropagation: HostToContainer
        - name: annotations
          mountPath: /annotations
          readOnly: true
        - name: log
          mountPath: /var/log/mindx-dl/driver
      volumes:
      - name: setup
        emptyDir: {}
      - name: host
        hostPath:
          path: /
          type: Directory
      - name: annotations
        downwardAPI:
          items:
          - path: approved-driver-version
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['npu.openfuyao.com/approved-driver-version']
      - name: log
        hostPath:
          path: /var/log/mindx-dl/driver
          type: DirectoryOrCreate
