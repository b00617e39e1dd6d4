apiVersion: apps/v1
kind: Deployment
metadata:
  name: volcano-admission
  namespace: volcano-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: volcano-admission
  # The API server trusts the pod that started last, so the old pod is stopped before the new one starts.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: volcano-admission
    spec:
      serviceAccountName: volcano-admission
      priorityClassName: system-cluster-critical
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
        - /var/log/mindx-dl/volcano-admission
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
        - {name: log, mountPath: /var/log/mindx-dl/volcano-admission}
      # The key never leaves the pod's memory. The server writes the certificate into each configuration's caBundle.
      - name: make-certificate
        image: docker.io/volcanosh/vc-webhook-manager:v1.9.0
        imagePullPolicy: IfNotPresent
        command: [openssl, req, -x509, -nodes]
        args:
        - -newkey=rsa:2048 # Below TLS 1.3 the server has only ciphers for RSA.
        - -days=3650
        - -subj=/CN=volcano-admission-service
        - -addext=subjectAltName=DNS:volcano-admission-service.volcano-system.svc
        - -keyout=/certificate/tls.key
        - -out=/certificate/tls.crt
        resources:
          requests: {cpu: 100m, memory: 64Mi}
          limits: {cpu: "1", memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: certificate, mountPath: /certificate}
      containers:
      - name: admission
        image: docker.io/volcanosh/vc-webhook-manager:v1.9.0
        imagePullPolicy: IfNotPresent
        command: [/vc-webhook-manager]
        args:
        - --enabled-admission=/jobs/mutate,/jobs/validate,/queues/mutate,/queues/validate,/podgroups/mutate
        - --tls-cert-file=/certificate/tls.crt
        - --tls-private-key-file=/certificate/tls.key
        - --ca-cert-file=/certificate/tls.crt
        - --webhook-namespace=volcano-system
        - --webhook-service-name=volcano-admission-service
        - --port=8443
        - --logtostderr=true
        - -v=2
        ports:
        - {name: https, containerPort: 8443, protocol: TCP}
        # The port opens once every caBundle is written. The health endpoint answers before that.
        readinessProbe:
          tcpSocket: {port: https}
          periodSeconds: 5
        resources:
          requests: {cpu: 100m, memory: 128Mi}
          limits: {cpu: "1", memory: 512Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/volcano-admission}
        - {name: certificate, mountPath: /certificate, readOnly: true}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/volcano-admission, type: DirectoryOrCreate}
      - name: certificate
        emptyDir: {medium: Memory}
