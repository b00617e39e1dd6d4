apiVersion: apps/v1
kind: Deployment
metadata:
  name: volcano-controllers
  namespace: volcano-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: volcano-controller
  # No leader is elected, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: volcano-controller
    spec:
      serviceAccountName: volcano-controllers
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
        - /var/log/mindx-dl/volcano-controller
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
        - {name: log, mountPath: /var/log/mindx-dl/volcano-controller}
      containers:
      - name: volcano-controllers
        image: hub.oepkgs.net/openfuyao/ascendhub/vc-controller-manager:v1.9.0-v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/vc-controller-manager]
        args:
        - --kube-api-qps=800
        - --kube-api-burst=800
        - --worker-threads=6
        - --leader-elect=false
        - --enable-healthz=true
        - --logtostderr=true
        - -v=4
        livenessProbe:
          httpGet: {path: /healthz, port: 11251}
          initialDelaySeconds: 10
          periodSeconds: 10
          timeoutSeconds: 3
          failureThreshold: 3
        resources:
          requests: {cpu: "2", memory: 3Gi}
          limits: {cpu: "2", memory: 3Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/volcano-controller}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/volcano-controller, type: DirectoryOrCreate}
