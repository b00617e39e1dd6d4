apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-agent
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: npu-agent
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 25%
  template:
    metadata:
      labels:
        app: npu-agent
        npu.openfuyao.com/component: agent
    spec:
      serviceAccountName: npu-agent
      priorityClassName: system-node-critical
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: npu-agent
        image: localhost/npu-agent:dev
        imagePullPolicy: IfNotPresent
        command: [/npu-agent]
        args:
        - --node-name=$(NODE_NAME)
        - --config=/etc/npu-agent/config.yaml
        - --host-root=/host
        - --listen=:8080
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: spec.nodeName
        ports:
        - name: metrics
          containerPort: 8080
          protocol: TCP
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
          periodSeconds: 30
          timeoutSeconds: 5
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          requests:
            cpu: 5m
            memory: 32Mi
          limits:
            memory: 96Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: config
          mountPath: /etc/npu-agent
          readOnly: true
        # Without propagation the pod would hold on to every volume that was mounted
        # when it started, and no CSI driver could detach them.
        - name: host
          mountPath: /host
          mountPropagation: HostToContainer
          readOnly: true
        # A read-only mount still lets a program connect to a socket, so the
        # directory that holds the host's sockets is covered up.
        - name: no-sockets
          mountPath: /host/run
          readOnly: true
      volumes:
      - name: config
        configMap:
          name: npu-agent
      # The kubelet's files and the driver can be anywhere, and / is the one path
      # that every node has. The agent sees only what any user of the host may read.
      - name: host
        hostPath:
          path: /
          type: Directory
      - name: no-sockets
        emptyDir: {}
