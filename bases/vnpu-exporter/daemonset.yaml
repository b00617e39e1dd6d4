apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: xpu-exporter-daemonset
  namespace: xpu
spec:
  selector:
    matchLabels:
      app: xpu-exporter
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app: xpu-exporter
        npu.openfuyao.com/component: vnpu.exporter
    spec:
      serviceAccountName: xpu-exporter
      automountServiceAccountToken: false
      nodeSelector:
        npu.openfuyao.com/pool: default
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: npu.openfuyao.com/maintenance, operator: DoesNotExist}
      tolerations:
      - {key: npu.openfuyao.com/not-ready, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: xpu-exporter
        image: cr.openfuyao.cn/openfuyao/vnpu/xpu-exporter:latest
        imagePullPolicy: IfNotPresent
        command: [/opt/xpu/bin/xpu-exporter]
        args:
        - --type=npu
        - --logging-console=true
        - --port=8082
        env:
        # The program listens on this address, and the pod is not on the host's network.
        - name: HOST_IP
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: status.podIP}
        - {name: HTTPS_ENABLE, value: "off"}
        ports:
        - {name: http, containerPort: 8082, protocol: TCP}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
        securityContext:
          # The program's file carries this capability, and does not start where it cannot gain it.
          allowPrivilegeEscalation: true
          capabilities:
            add: [DAC_OVERRIDE]
            drop: [ALL]
        volumeMounts:
        - {name: var-lib-xpu, mountPath: /var/lib/xpu}
        - {name: log, mountPath: /var/log/xpu/xpu-exporter}
      volumes:
      - name: var-lib-xpu
        hostPath: {path: /var/lib/xpu, type: DirectoryOrCreate}
      - name: log
        hostPath: {path: /var/log/xpu/xpu-exporter, type: DirectoryOrCreate}
