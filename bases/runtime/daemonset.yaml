apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ascend-runtime-containerd
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: ascend-runtime-containerd
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app: ascend-runtime-containerd
    spec:
      serviceAccountName: ascend-runtime-containerd
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      # hostPID shows which process serves the engine's socket, and who holds a device.
      hostPID: true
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
        image: cr.openfuyao.cn/openfuyao/ascend-docker-runtime:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, stage, runtime]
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
      - name: config
        image: cr.openfuyao.cn/openfuyao/npu-container-toolkit:latest
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, preflight]
        args:
        - --host-root=/host
        - --payload=/setup/payload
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
        - name: host
          mountPath: /host
          mountPropagation: HostToContainer
          readOnly: true
      containers:
      - name: ascend-runtime
        image: cr.openfuyao.cn/openfuyao/npu-container-toolkit:latest
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, runtime]
        args:
        - --host-root=/host
        - --status-file=/setup/status
        - --payload=/setup/payload
        - --endpoint-file=/annotations/endpoint
        - --handler=ascend
        - --default=false
        - --restart=idle
        - --interval=300s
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
          - path: endpoint
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['openfuyao.com/container.runtime.endpoint']
