apiVersion: apps/v1
kind: Deployment
metadata:
  name: volcano-scheduler
  namespace: volcano-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: volcano-scheduler
  # No leader is elected, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: volcano-scheduler
    spec:
      serviceAccountName: volcano-scheduler
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions:
              - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 9000
        runAsGroup: 9000
        fsGroup: 9000
        seccompProfile:
          type: RuntimeDefault
      initContainers:
      # The kubelet makes host directories as root, and the program must own them.
      - name: init-log-setup
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        command: [chown, "9000:9000"]
        args:
        - /var/log/mindx-dl/volcano-scheduler
        resources:
          requests: {cpu: 50m, memory: 64Mi}
          limits: {cpu: 50m, memory: 64Mi}
        securityContext:
          runAsNonRoot: false
          runAsUser: 0
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            add: [CHOWN]
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/volcano-scheduler}
      containers:
      - name: volcano-scheduler
        image: hub.oepkgs.net/openfuyao/ascendhub/vc-scheduler:v1.9.0-v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/vc-scheduler]
        args:
        - --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf
        - --plugins-dir=/plugins
        - --percentage-nodes-to-find=100
        - --enable-metrics=true
        - --leader-elect=false
        - --enable-healthz=true
        # Volcano never rotates a log file; the log directory is for those who ask for one.
        - --logtostderr=true
        - -v=2
        ports:
        - {name: metrics, containerPort: 8080, protocol: TCP}
        livenessProbe:
          httpGet: {path: /healthz, port: 11251}
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 3
          failureThreshold: 3
        resources:
          requests: {cpu: 5500m, memory: 4Gi}
          limits: {cpu: 5500m, memory: 8Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/volcano-scheduler}
        - {name: scheduler-config, mountPath: /volcano.scheduler, readOnly: true}
        - {name: tmp, mountPath: /tmp}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/volcano-scheduler, type: DirectoryOrCreate}
      - name: scheduler-config
        configMap: {name: volcano-scheduler-configmap}
      - name: tmp
        emptyDir: {}
