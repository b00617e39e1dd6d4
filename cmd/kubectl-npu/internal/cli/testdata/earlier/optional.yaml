# A stand-in for a stack with Volcano 1.12 and its own webhook, the infer operator and the RDMA plugin.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: ascend-device-plugin-daemonset, namespace: kube-system}
spec:
  selector: {matchLabels: {name: ascend-device-plugin-ds}}
  template:
    metadata: {labels: {name: ascend-device-plugin-ds}}
    spec:
      containers: [{name: device-plugin-01, image: r.example.com/ascend-k8sdeviceplugin:v26.1.0}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: rdma-devices, namespace: kube-system}
data:
  config.json: '{"configList": [{"resourceName": "roce", "rdmaHcaMax": 63, "devices": ["eth1"]}]}'
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: rdma-shared-dp-ds, namespace: kube-system}
spec:
  selector: {matchLabels: {name: rdma-shared-dp-ds}}
  template:
    metadata: {labels: {name: rdma-shared-dp-ds}}
    spec:
      hostNetwork: true
      containers:
      - name: k8s-rdma-shared-dp-ds
        image: r.example.com/k8s-rdma-shared-dp:v26.1.0
        command: [/bin/bash, -c, --]
        args: [k8s-rdma-shared-dp -logLevel=1 --enable-healthz=true --healthz-address=11257]
        volumeMounts: [{name: config, mountPath: /k8s-rdma-shared-dev-plugin}]
      volumes:
      - name: config
        configMap: {name: rdma-devices, items: [{key: config.json, path: config.json}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: infer-operator-config, namespace: mindx-dl}
data: {fault_handling: "false"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: infer-operator-manager, namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: infer-controller-manager}}
  template:
    metadata: {labels: {app: infer-controller-manager}}
    spec:
      containers: [{name: manager, image: r.example.com/infer-operator:v26.1.0}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-controllers, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-controller}}
  template:
    metadata: {labels: {app: volcano-controller}}
    spec:
      containers: [{name: volcano-controllers, image: r.example.com/vc-controller-manager:v1.12.0-v26.1.0}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: volcano-admission, namespace: volcano-system}
spec:
  selector: {matchLabels: {app: volcano-admission}}
  template:
    metadata: {labels: {app: volcano-admission}}
    spec:
      containers:
      - name: admission
        image: r.example.com/vc-webhook-manager:v1.12.0
        args: [--tls-cert-file=/certs/tls.crt, --tls-private-key-file=/certs/tls.key, --ca-cert-file=/certs/ca.crt]
        volumeMounts: [{name: certs, mountPath: /certs}]
      volumes: [{name: certs, emptyDir: {}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: volcano-admission-service-jobs-mutate}
webhooks:
- name: mutatejob.volcano.sh
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Fail
  clientConfig:
    caBundle: b2xk
    service: {namespace: volcano-system, name: volcano-admission-service, path: /jobs/mutate}
  rules: [{apiGroups: [batch.volcano.sh], apiVersions: [v1alpha1], resources: [jobs], operations: [CREATE]}]
---
# Nothing serves it in a test, so it has no rules.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: volcano-admission-service-pods-validate}
webhooks:
- name: validatepod.volcano.sh
  admissionReviewVersions: [v1]
  sideEffects: NoneOnDryRun
  failurePolicy: Fail
  clientConfig:
    service: {namespace: volcano-system, name: volcano-admission-service, path: /pods/validate}
