apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: vcannrt-installer
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: vcannrt-installer
  # A start may replace a library that jobs have loaded, so a node changes only when its pod is deleted.
  updateStrategy:
    type: OnDelete
  template:
    metadata:
      labels:
        app: vcannrt-installer
    spec:
      serviceAccountName: vcannrt-installer
      automountServiceAccountToken: false
      nodeSelector:
        npu.openfuyao.com/pool: default
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: npu.openfuyao.com/maintenance, operator: DoesNotExist}
        # Each would put its own library back every five seconds.
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            namespaces: [xpu]
            labelSelector:
              matchExpressions:
              - {key: npu.openfuyao.com/component, operator: In, values: [vnpu.clientUpdate]}
      tolerations:
      - {key: npu.openfuyao.com/not-ready, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: vcannrt-installer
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
