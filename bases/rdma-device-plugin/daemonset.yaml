# Written for 26.1.0, the first release that has the program.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: rdma-shared-dp-ds
  namespace: kube-system
spec:
  selector:
    matchLabels:
      name: rdma-shared-dp-ds
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 1
  template:
    metadata:
      labels:
        name: rdma-shared-dp-ds
    spec:
      serviceAccountName: rdma-shared-dp-sa
      priorityClassName: system-node-critical
      hostNetwork: true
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
      - {key: huawei.com/Ascend310, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend310P, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/Ascend910, operator: Exists, effect: NoSchedule}
      - {key: huawei.com/npu, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: k8s-rdma-shared-dp-ds
        image: hub.oepkgs.net/openfuyao/ascendhub/k8s-rdma-shared-dp:v26.1.0
        imagePullPolicy: IfNotPresent
        command: [/usr/local/bin/k8s-rdma-shared-dp]
        args:
        - -logFile=/var/log/mindx-dl/k8s-rdma-shared-dp/k8s-rdma-shared-dp.log
        - -logLevel=0
        - -maxBackups=30
        - -maxAge=7
        - -config-file=/k8s-rdma-shared-dev-plugin/config.json
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        resources:
          requests: {cpu: 500m, memory: 500Mi}
          limits: {cpu: 500m, memory: 500Mi}
        securityContext:
          privileged: true
          readOnlyRootFilesystem: true
        volumeMounts:
        - {name: log, mountPath: /var/log/mindx-dl/k8s-rdma-shared-dp}
        - {name: config, mountPath: /k8s-rdma-shared-dev-plugin, readOnly: true}
        - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
        - {name: sys, mountPath: /sys}
        - {name: infiniband, mountPath: /dev/infiniband}
        - {name: hinicadm5, mountPath: /usr/sbin/hinicadm5, readOnly: true}
        - {name: hinic-log, mountPath: /var/log/hinic5}
      volumes:
      - name: log
        hostPath: {path: /var/log/mindx-dl/k8s-rdma-shared-dp, type: DirectoryOrCreate}
      - name: config
        configMap: {name: rdma-devices}
      - name: device-plugins
        hostPath: {path: /var/lib/kubelet/device-plugins, type: Directory}
      - name: sys
        hostPath: {path: /sys, type: Directory}
      - name: infiniband
        hostPath: {path: /dev/infiniband, type: Directory}
      - name: hinicadm5
        hostPath: {path: /usr/sbin/hinicadm5, type: File}
      - name: hinic-log
        hostPath: {path: /var/log/hinic5, type: DirectoryOrCreate}
