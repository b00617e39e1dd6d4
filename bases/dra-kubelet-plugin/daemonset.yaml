apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: npu-dra-kubeletplugin
  namespace: npu-system
spec:
  selector:
    matchLabels:
      app: npu-dra-plugin
  # A start applies the cards' modes, so a node changes only when its pod is deleted.
  updateStrategy:
    type: OnDelete
  template:
    metadata:
      labels:
        app: npu-dra-plugin
    spec:
      serviceAccountName: npu-dra-plugin
      priorityClassName: system-node-critical
      nodeSelector:
        npu.openfuyao.com/pool: default
        # The agent writes this once no job holds a card through another plugin.
        npu.openfuyao.com/plugin: dra
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: npu.openfuyao.com/maintenance, operator: DoesNotExist}
        # The scheduler heeds this in both directions, so no node ever runs two plugins.
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            namespaces: [kube-system, xpu]
            labelSelector:
              matchExpressions:
              - {key: npu.openfuyao.com/component, operator: In, values: [devicePlugin, vnpu.devicePlugin]}
      tolerations:
      - {key: npu.openfuyao.com/not-ready, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 0
        runAsGroup: 0
        seccompProfile:
          type: RuntimeDefault
      containers:
      # The image's entry point is the program. Where it lies in the image is not known.
      - name: npu-dra-plugin
        image: cr.openfuyao.cn/openfuyao/npu-dra-plugin:latest
        imagePullPolicy: IfNotPresent
        args:
        - --node-name=$(NODE_NAME)
        - --device-profile=npu
        - --driver-name=npu.huawei.com
        - --kubelet-registrar-directory-path=/var/lib/kubelet/plugins_registry
        - --kubelet-plugins-directory-path=/var/lib/kubelet/plugins
        - --cdi-root=/var/run/cdi
        - --healthcheck-port=-1
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
        securityContext:
          privileged: true
        volumeMounts:
        - {name: kubelet-plugins-registry, mountPath: /var/lib/kubelet/plugins_registry}
        - {name: kubelet-plugins, mountPath: /var/lib/kubelet/plugins}
        - {name: cdi, mountPath: /var/run/cdi}
        - {name: ascend, mountPath: /usr/local/Ascend, readOnly: true}
        - {name: npu-smi, mountPath: /usr/local/sbin/npu-smi, readOnly: true}
        - {name: davinci-manager, mountPath: /dev/davinci_manager}
      volumes:
      - name: kubelet-plugins-registry
        hostPath: {path: /var/lib/kubelet/plugins_registry, type: Directory}
      - name: kubelet-plugins
        hostPath: {path: /var/lib/kubelet/plugins, type: Directory}
      - name: cdi
        hostPath: {path: /var/run/cdi, type: DirectoryOrCreate}
      - name: ascend
        hostPath: {path: /usr/local/Ascend, type: Directory}
      - name: npu-smi
        hostPath: {path: /usr/local/sbin/npu-smi, type: File}
      # The kubelet holds the pod back until the driver has made this device.
      - name: davinci-manager
        hostPath: {path: /dev/davinci_manager, type: CharDevice}
