# Written for 26.0.0, the first release that has the program.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: infer-operator-manager
  namespace: mindx-dl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: infer-controller-manager
  # No leader is elected, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: infer-controller-manager
    spec:
      serviceAccountName: infer-operator-manager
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
      # The program must own its log directory, and the logs that a release with another user has left there.
      - name: init-log-setup
        image: hub.oepkgs.net/openfuyao/ascendhub/infer-operator:v26.0.0
        imagePullPolicy: IfNotPresent
        command:
        - /bin/sh
        - -ec
        - |
          logs=/var/log/mindx-dl/infer-operator
          chown 0:0 "$logs"
          for file in "$logs"/infer-operator*; do
            if [ -e "$file" ]; then chown -h "$1" "$file"; fi
          done
          chown "$1" "$logs"
        - sh
        args: ["9000:9000"]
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
        - {name: log, mountPath: /var/log/mindx-dl/infer-operator}
      containers:
      - name: manager
        image: hub.oepkgs.net/openfuyao/ascendhub/infer-operator:v26.0.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/infer-operator]
        args:
        - -logFile=/var/log/mindx-dl/infer-operator/infer-operator.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -isCompress=false
        resources:
          requests: {cpu: "8", memory: 8Gi}
          limits: {cpu: "8", memory: 8Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/infer-operator}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/infer-operator, type: DirectoryOrCreate}
