apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-sharing
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: npu-sharing
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app: npu-sharing
    spec:
      serviceAccountName: npu-sharing
      automountServiceAccountToken: false
      priorityClassName: system-node-critical
      # It shows who holds a chip.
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
      # As in the other installers' pods, the program is /setup/npu-setup.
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
      - name: npu-sharing
        image: localhost/npu-agent:dev
        imagePullPolicy: IfNotPresent
        command: [/setup/npu-setup, sharing]
        args:
        - --host-root=/host
        - --status-file=/setup/status
        - --approval-file=/annotations/approved-layout
        - --layout=none
        - --driver-path=/usr/local/Ascend/driver
        - --device-plugin-dir=/var/lib/kubelet/device-plugins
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
          - path: approved-layout
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['npu.openfuyao.com/approved-layout']
