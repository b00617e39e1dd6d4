# A look-alike of MindCluster 7.3.0's manifests after some years of edits. As in those, a shell starts each program,
# every chip family has a device plugin of its own, the images are local, and Volcano's tag names no release.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin-daemonset-910, namespace: kube-system}
spec:
  selector: {matchLabels: {name: ascend-device-plugin-ds}}
  template:
    metadata:
      labels: {name: ascend-device-plugin-ds}
      annotations: {seccomp.security.alpha.kubernetes.io/pod: runtime/default}
    spec:
      nodeSelector: {accelerator: huawei-Ascend910}
      tolerations: [{key: example.com/training, operator: Exists}]
      containers:
      - name: device-plugin-01
        image: ascend-k8sdeviceplugin:v7.3.0
        imagePullPolicy: Never
        command: [/bin/bash, -c, --]
        args: ["device-plugin -volcanoType=true -hotReset 2 -listWatchPeriod=10 -logLevel=0"]
        resources: {requests: {cpu: 0.5, memory: 1Gi}, limits: {memory: 1Gi}}
        volumeMounts:
        - {name: sockets, mountPath: /var/lib/kubelet/device-plugins}
        - {name: resources, mountPath: /var/lib/kubelet/pod-resources}
        - {name: signals, mountPath: /user/restore/reset}
        - {name: clock, mountPath: /etc/localtime, readOnly: true}
      volumes:
      - {name: sockets, hostPath: {path: /var/lib/kubelet/device-plugins}}
      - {name: resources, hostPath: {path: /data/kubelet/pod-resources}}
      - {name: signals, hostPath: {path: /user/restore/reset, type: DirectoryOrCreate}}
      - {name: clock, hostPath: {path: /etc/localtime}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin3-daemonset-310p, namespace: kube-system}
spec:
  selector: {matchLabels: {name: ascend-device-plugin-ds}}
  template:
    metadata: {labels: {name: ascend-device-plugin-ds}}
    spec:
      nodeSelector: {accelerator: huawei-Ascend310P}
      containers:
      - name: device-plugin-01
        image: ascend-k8sdeviceplugin:v7.3.0
        imagePullPolicy: Never
        command: [/bin/bash, -c, --]
        args: ["device-plugin -shareDevCount=4 -listWatchPeriod=10 -logLevel=-1"]
        volumeMounts: [{name: clock, mountPath: /etc/localtime, readOnly: true}]
      volumes: [{name: clock, hostPath: {path: /etc/localtime}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: npu-exporter, namespace: npu-exporter}
spec:
  selector: {matchLabels: {app: npu-exporter}}
  updateStrategy: {rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {app: npu-exporter, team: platform}
      annotations: {example.com/note: "yes\n# no: comment"}
    spec:
      nodeSelector: {workerselector: dls-worker-node, example.com/monitored: "true"}
      hostAliases: [{ip: 10.0.0.9, hostnames: [metrics]}]
      containers:
      - name: proxy
        image: registry.example.com/proxy:3
        volumeMounts: [{name: tmp, mountPath: /certificates}]
      - name: npu-exporter
        image: npu-exporter:v7.3.0
        command: [/bin/bash, -c, --]
        args: ["umask 027;npu-exporter -ip=$POD_IP -port=9100 -updateTime=5 -containerMode=containerd"]
        env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
        volumeMounts: [{name: engine, mountPath: /run/containerd, readOnly: true}]
      volumes:
      - {name: tmp, secret: {secretName: proxy}}
      - {name: engine, hostPath: {path: /run/k3s/containerd}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  volcano-scheduler.conf: |
    actions: "enqueue, allocate, preempt"
    tiers:
    - plugins: [{name: gang}, {name: volcano-npu_v7.3.0_linux-aarch64}]
    configurations:
    - {name: init-params, arguments: {"grace-over-time": "120", "useClusterInfoManager": "false"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  replicas: 2
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      nodeSelector: {masterselector: dls-master-node}
      containers:
      - name: volcano-scheduler
        image: volcanosh/vc-scheduler:v1.9.0
        command: [/bin/ash]
        args: [-c, "umask 027; /vc-scheduler --scheduler-conf=/volcano.scheduler/volcano-scheduler.conf --schedule_period=2s -v=4 2>&1"]
        volumeMounts: [{name: config, mountPath: /volcano.scheduler, readOnly: true}]
      volumes: [{name: config, configMap: {name: volcano-scheduler-configmap, defaultMode: 4}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-controllers, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: controllers}}
  template:
    metadata: {labels: {app: controllers}}
    spec:
      containers:
      - name: volcano-controllers
        image: volcanosh/vc-controller-manager:v1.9.0
        command: [/bin/ash]
        args: [-c, "ulimit -n 65536; /vc-controller-manager --worker-threads=12"]
