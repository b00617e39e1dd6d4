apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-client-update-daemonset
  namespace: xpu
spec:
  selector:
    matchLabels:
      app: npu-client-update
  # A start may replace a library that jobs have loaded, so a node changes only when its pod is deleted.
  updateStrategy:
    type: OnDelete
  template:
    metadata:
      labels:
        app: npu-client-update
    spec:
      serviceAccountName: npu-client-update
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
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: npu-client-update
        image: cr.openfuyao.cn/openfuyao/vnpu/acl-client-update-910b:latest
        imagePullPolicy: IfNotPresent
        command: [/root/acl-client-update.sh]
        resources:
          requests: {cpu: 50m, memory: 64Mi}
        securityContext:
          privileged: true
        volumeMounts:
        - {name: opt-xpu, mountPath: /opt/xpu}
      volumes:
      - name: opt-xpu
        hostPath: {path: /opt/xpu, type: DirectoryOrCreate}
