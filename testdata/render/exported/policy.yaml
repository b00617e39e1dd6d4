# A policy as `kubectl get -o yaml` gives it: server-set and Helm metadata, a status, retired
# fields, defaults written out, and whole references in repository.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  annotations: {meta.helm.sh/release-name: ascend}
  creationTimestamp: "2026-02-03T04:05:06Z"
  generation: 7
  managedFields:
  - {apiVersion: npu.openfuyao.com/v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}, manager: helm, operation: Update}
  name: cluster
  resourceVersion: "81"
  uid: 5e0c7a52-0000-4000-8000-000000000001
spec:
  daemonsets:
    imageSpec: {imagePullPolicy: IfNotPresent, imagePullSecrets: []}
  operator:
    imageSpec: {imagePullPolicy: IfNotPresent, imagePullSecrets: []}
    runtimeClass: ascend
  driver:
    initImageSpec: {registry: "", repository: "r.example.com/installer:latest", tag: ""}
    logRotate: {compress: false, logFile: /var/log/mindx-dl/driver/driver.log, logLevel: info, maxAge: 7, rotate: 30}
    version: 25.5.0
  mindioacp: {managed: false, version: 7.3.0}
  nodeD: {heartbeatInterval: 5, pollInterval: 60, managed: true}
  rscontroller: {managed: false}
  vccontroller:
    controllerResources: {limits: {cpu: 3000m}}
  vnpu: {managed: false}
status:
  conditions: [{type: Ready, status: "True"}]
  namespace: ascend
  phase: Ready
