apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: mindio-tft
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: mindio-tft
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app: mindio-tft
    spec:
      serviceAccountName: mindio-tft
      automountServiceAccountToken: false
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
      containers:
      - name: mindio-tft
        image: cr.openfuyao.cn/openfuyao/npu-node-provision:latest
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, mindio, tft]
        args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/tmp/mindio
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
          seLinuxOptions:
            type: spc_t # may write to host directories where SELinux is enforced
        volumeMounts:
        - name: setup
          mountPath: /setup
        - name: host-opt
          mountPath: /host/opt
        - name: host-record
          mountPath: /host/var/lib/npu-setup
      volumes:
      - name: setup
        emptyDir: {}
      - name: host-opt
        hostPath:
          path: /opt
          type: DirectoryOrCreate
      - name: host-record
        hostPath:
          path: /var/lib/npu-setup
          type: DirectoryOrCreate
