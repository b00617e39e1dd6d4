# A look-alike of the settings that openFuyao's operator gives its workloads. Names, namespaces, variables and the order
# of init containers are the operator's; selectors, scripts and most container names are made up.
# The policy owns everything after the second object.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec: {operator: {runtimeClass: npu}, driver: {version: 24.1.RC3}}
status: {namespace: default}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: npu-operator, namespace: default}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers: [{name: operator, image: example.com/npu-operator:1}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: npu-driver, namespace: default}
spec:
  selector: {matchLabels: {app: old-driver}}
  template:
    metadata: {labels: {app: old-driver, helm.sh/chart: npu-operator-1.0.0}}
    spec:
      nodeSelector: {openfuyao.com/npu.present: ""}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Equal, value: "", effect: NoSchedule}]
      hostIPC: true
      initContainers:
      - {name: install, image: images.example.com/lab/npu-driver-installer:1, command: [/install.sh]}
      containers:
      - name: sleep
        image: images.example.com/lab/npu-driver-installer:1
        command: [sleep, infinity]
        env: [{name: DRIVER_VERSION, value: 25.0.RC1}, {name: HOST_DRIVER_SOURCE_PATH, value: /srv/packages}]
        volumeMounts: [{name: opt, mountPath: /mnt/opt}]
      volumes: [{name: opt, hostPath: {path: /opt}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-runtime-containerd, namespace: default}
spec:
  selector: {matchLabels: {app: ascend-runtime-containerd}}
  template:
    metadata:
      labels: {app: ascend-runtime-containerd}
      annotations: {openfuyao.com/container.runtime.endpoint: ""}
    spec:
      nodeSelector: {openfuyao.com/npu.present: "", openfuyao.com/container.runtime: containerd}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Equal, value: "", effect: NoSchedule}]
      initContainers:
      - {name: deliver, image: images.example.com/lab/ascend-docker-runtime:v6.0.0}
      - {name: configure, image: images.example.com/lab/npu-container-toolkit:1}
      containers: [{name: toolkit, image: images.example.com/lab/npu-container-toolkit:1, args: [watch]}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin, namespace: kube-system}
spec:
  selector: {matchLabels: {app: old-plugin}}
  template:
    metadata: {labels: {app: old-plugin}}
    spec:
      nodeSelector: {openfuyao.com/npu.present: ""}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Equal, value: "", effect: NoSchedule}]
      runtimeClassName: npu
      initContainers: [{name: logs, image: images.example.com/library/busybox:latest}]
      containers:
      - name: device-plugin-01
        image: images.example.com/lab/ascend-k8sdeviceplugin:v6.0.0
        imagePullPolicy: Always
        command: [/bin/bash, -c, --]
        args: ["mkdir -p /var/log/mindx-dl && device-plugin -logLevel=$(NPU_OPERATOR_LOG_LEVEL) -maxAge=$(NPU_OPERATOR_MAX_AGE)"]
        env: [{name: NPU_OPERATOR_LOG_LEVEL, value: "1"}, {name: NPU_OPERATOR_MAX_AGE, value: "7"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      containers: [{name: scheduler, image: images.example.com/lab/vc-scheduler:v1.9.0-v6.0.0, args: [--leader-elect=false]}]
