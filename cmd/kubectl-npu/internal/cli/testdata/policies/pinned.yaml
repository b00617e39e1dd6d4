# Every image in a mirror, some of them pinned, and patches of several kinds of object.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec:
  kubernetesVersion: "1.31"
  images:
    mirror: registry.example.com/npu
    digests:
      hub.oepkgs.net/openfuyao/ascendhub/noded:v7.3.0: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      hub.oepkgs.net/openfuyao/busybox:1.36.1: sha256:fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210
  agent: {imageSpec: {tag: v1}}
  driver: {version: 25.5.0, source: auto}
  rscontroller: {managed: false}
  patches:
  - target: {kind: Service, name: clusterd.*}
    patch: '{metadata: {annotations: {example.com/note: "a: b # c"}}, spec: {sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}}}'
  - target: {kind: ServiceAccount, name: noded}
    patch: '{imagePullSecrets: [{name: own}]}'
  - target: {kind: ClusterRole, name: npu-agent}
    patch: '[{op: add, path: /rules/-, value: {apiGroups: [""], resources: [namespaces], verbs: [get]}}]'
  - target: {kind: DaemonSet, name: noded}
    patch: '[{op: remove, path: /spec/template/spec/tolerations/1}, {op: add, path: /spec/template/spec/hostAliases, value: [{ip: 10.0.0.1, hostnames: [bmc]}]}]'
  - target: {kind: Namespace, name: mindx-dl}
    patch: '{metadata: {labels: {team: platform}}}'
