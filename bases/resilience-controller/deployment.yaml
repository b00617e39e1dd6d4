apiVersion: apps/v1
kind: Deployment
metadata:
  name: resilience-controller
  namespace: mindx-dl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: resilience-controller
  # No leader is elected, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: resilience-controller
    spec:
      serviceAccountName: resilience-controller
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
        seccompProfile:
          type: RuntimeDefault
      initContainers:
      # The kubelet makes host directories as root, and the program must own them.
      - name: init-log-setup
        image: hub.oepkgs.net/openfuyao/ascendhub/resilience-controller:v7.1.RC1
        imagePullPolicy: IfNotPresent
        command: [chown, "9000:9000"]
        args:
        - /var/log/mindx-dl/resilience-controller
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
        - {name: log, mountPath: /var/log/mindx-dl/resilience-controller}
      containers:
      - name: resilience-controller
        image: hub.oepkgs.net/openfuyao/ascendhub/resilience-controller:v7.1.RC1
        imagePullPolicy: IfNotPresent
        command: [resilience-controller]
        args:
        - -logFile=/var/log/mindx-dl/resilience-controller/run.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        resources:
          requests: {cpu: "1", memory: 1000Mi}
          limits: {cpu: "1", memory: 1000Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/resilience-controller}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/resilience-controller, type: DirectoryOrCreate}
