apiVersion: apps/v1
kind: Deployment
metadata:
  name: dra-webhook
  namespace: npu-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app: dra-webhook
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app: dra-webhook
    spec:
      serviceAccountName: dra-webhook
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: dra-webhook
        image: cr.openfuyao.cn/openfuyao/npu-dra-plugin:latest
        imagePullPolicy: IfNotPresent
        command: [/ascend-npu-dra-webhook]
        args:
        - --tls-cert-file=/tls/tls.crt
        - --tls-private-key-file=/tls/tls.key
        - --port=443
        # The operator passes this whatever deviceProfile says.
        - --device-profile=gpu
        - --driver-name=npu.huawei.com
        ports:
        - {name: https, containerPort: 443, protocol: TCP}
        readinessProbe:
          tcpSocket: {port: https}
          periodSeconds: 10
        resources:
          requests: {cpu: 50m, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            add: [NET_BIND_SERVICE]
            drop: [ALL]
        volumeMounts:
        - {name: tls-secret, mountPath: /tls, readOnly: true}
      volumes:
      - name: tls-secret
        secret: {secretName: dra-webhook-tls}
