# A look-alike of what MindCluster 26.1.0's chart installs, with edited values. As there, one device plugin serves every chip,
# an init container prepares the log directory, which is a sub-path of /var/log, and the release holds an inference operator.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ascend-device-plugin-daemonset
  namespace: kube-system
  annotations: {meta.helm.sh/release-name: mindcluster, meta.helm.sh/release-namespace: mindx-dl}
spec:
  selector: {matchLabels: {name: ascend-device-plugin-ds}}
  template:
    metadata: {labels: {name: ascend-device-plugin-ds}}
    spec:
      nodeSelector: {workerselector: dls-worker-node}
      imagePullSecrets: [{name: regcred}]
      hostPID: true
      initContainers:
      - {name: init-log-setup, image: registry.example.com/ascendhub/ascend-k8sdeviceplugin:v26.1.0, command: [mkdir, /logs]}
      containers:
      - name: device-plugin-01
        image: registry.example.com/ascendhub/ascend-k8sdeviceplugin:v26.1.0
        command: [/bin/bash, -c, --]
        args: ["device-plugin -volcanoType=true -hotReset=0 --enable-healthz=true --healthz-address=11251"]
        env: [{name: MOUNT_BY_RUNTIME_FOR_DP, value: "true"}]
        livenessProbe: {httpGet: {port: 11251}, initialDelaySeconds: 90, periodSeconds: 15, timeoutSeconds: 5}
        volumeMounts:
        - {name: logs, mountPath: /var/log/mindx-dl/devicePlugin, subPath: mindx-dl/devicePlugin}
        - {name: faults, mountPath: /usr/local/faultCode.json, subPath: faultCode.json}
      volumes:
      - {name: logs, hostPath: {path: /var/log}}
      - {name: faults, configMap: {name: own-fault-codes}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: clusterd-config-cm, namespace: cluster-system}
data:
  manually_separate_policy.conf: |
    enabled: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: clusterd
  namespace: mindx-dl
  annotations: {meta.helm.sh/release-name: mindcluster, meta.helm.sh/release-namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: clusterd}}
  template:
    metadata: {labels: {app: clusterd}}
    spec:
      imagePullSecrets: [{name: regcred}]
      containers:
      - name: clusterd
        image: registry.example.com/ascendhub/clusterd:v26.1.0
        command: [/bin/bash, -c, --]
        args: ["/usr/local/bin/clusterd -maxBackups=90"]
        resources: {limits: {cpu: 4, memory: 8Gi}, requests: {cpu: 4, memory: 8Gi}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: volcano-scheduler-configmap, namespace: volcano-system}
data:
  volcano-scheduler.conf: |
    actions: enqueue,allocate,backfill
    tiers:
    - plugins:
      - {name: priority, enableNodeOrder: false}
      - {name: gang, enableNodeOrder: false}
      - {name: conformance, enableNodeOrder: false}
      - {name: volcano-npu_v26.1.0}
    - plugins:
      - {name: drf, enableNodeOrder: false}
      - {name: predicates, enableNodeOrder: false, arguments: {predicate.GPUSharingEnable: false, predicate.GPUNumberEnable: false}}
      - {name: proportion, enableNodeOrder: false}
      - {name: nodeorder}
      - {name: binpack, enableNodeOrder: false}
    configurations:
    - {name: init-params, arguments: {"grace-over-time": "120", "super-pod-size": "48"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-scheduler, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-scheduler}}
  template:
    metadata: {labels: {app: volcano-scheduler}}
    spec:
      imagePullSecrets: [{name: regcred}]
      containers:
      - name: volcano-scheduler
        image: registry.example.com/ascendhub/vc-scheduler:v1.9.0-v26.1.0
        command: [/vc-scheduler, --leader-elect=false]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: infer-operator-manager
  namespace: mindx-dl
  annotations: {meta.helm.sh/release-name: mindcluster, meta.helm.sh/release-namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: infer}}
  template:
    metadata: {labels: {app: infer}}
    spec:
      imagePullSecrets: [{name: regcred}]
      containers: [{name: manager, image: registry.example.com/ascendhub/infer-operator:v26.1.0}]
---
# This one is made up, to be no component.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
  namespace: mindx-dl
  annotations: {meta.helm.sh/release-name: mindcluster, meta.helm.sh/release-namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: dashboard}}
  template:
    metadata: {labels: {app: dashboard}}
    spec:
      containers: [{name: web, image: registry.example.com/ascendhub/dashboard:v1}]
