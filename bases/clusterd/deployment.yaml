apiVersion: apps/v1
kind: Deployment
metadata:
  name: clusterd
  namespace: mindx-dl
spec:
  replicas: 1
  selector:
    matchLabels:
      app: clusterd
  # No leader is elected, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: clusterd
    spec:
      serviceAccountName: clusterd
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
        image: hub.oepkgs.net/openfuyao/ascendhub/clusterd:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [chown, "9000:9000"]
        args:
        - /var/log/mindx-dl/clusterd
        - /user/slownode-cluster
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
        - {name: log, mountPath: /var/log/mindx-dl/clusterd}
        - {name: slow-node, mountPath: /user/slownode-cluster}
      containers:
      - name: clusterd
        image: hub.oepkgs.net/openfuyao/ascendhub/clusterd:v7.3.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/clusterd]
        args:
        - -logFile=/var/log/mindx-dl/clusterd/clusterd.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        # gRPC binds to this address; without it the pod looks healthy and serves nothing.
        - name: POD_IP
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: status.podIP}
        ports:
        - {name: grpc, containerPort: 8899, protocol: TCP}
        readinessProbe:
          tcpSocket: {port: grpc}
          periodSeconds: 10
        resources:
          requests: {cpu: "1", memory: 1Gi}
          limits: {cpu: "1", memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/clusterd}
        - {name: customization, mountPath: /user1/mindx-dl/clusterd}
        - {name: slow-node, mountPath: /user/slownode-cluster}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/clusterd, type: DirectoryOrCreate}
      - name: customization
        hostPath: {path: /user1/mindx-dl/clusterd, type: DirectoryOrCreate}
      - name: slow-node
        hostPath: {path: /user/slownode-cluster, type: DirectoryOrCreate}
