apiVersion: apps/v1
kind: Deployment
metadata:
  name: ascend-operator-manager
  namespace: mindx-dl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: controller-manager
  # No leader is elected, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: controller-manager
    spec:
      serviceAccountName: ascend-operator-manager
      terminationGracePeriodSeconds: 10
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
        image: hub.oepkgs.net/openfuyao/busybox:1.36.1
        imagePullPolicy: IfNotPresent
        command: [chown, "9000:9000"]
        args:
        - /var/log/mindx-dl/ascend-operator
        - /user/mindx-dl/ranktable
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
        - {name: log, mountPath: /var/log/mindx-dl/ascend-operator}
        - {name: ranktable, mountPath: /user/mindx-dl/ranktable}
      containers:
      - name: manager
        image: hub.oepkgs.net/openfuyao/ascendhub/ascend-operator:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/ascend-operator]
        args:
        - -logFile=/var/log/mindx-dl/ascend-operator/ascend-operator.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -isCompress=false
        - -enableGangScheduling=true
        - -kubeApiQps=800
        - -kubeApiBurst=800
        resources:
          requests: {cpu: "2", memory: 3Gi}
          limits: {cpu: "2", memory: 3Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/ascend-operator}
        - {name: ranktable, mountPath: /user/mindx-dl/ranktable}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/ascend-operator, type: DirectoryOrCreate}
      - name: ranktable
        hostPath: {path: /user/mindx-dl/ranktable, type: DirectoryOrCreate}
