# A strategic merge by name, one by target, a JSON patch, a deletion, and a patch of a CRD.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: clusterd, namespace: mindx-dl}
      spec:
        template:
          spec:
            containers: [{name: proxy, image: "r.example.com/proxy:1"}]
  - target: {kind: DaemonSet, name: "mindio-.*"}
    patch: '{spec: {minReadySeconds: 5}}'
  - target: {labelSelector: npu.openfuyao.com/component=trainer, kind: Deployment}
    patch: '[{op: add, path: /spec/revisionHistoryLimit, value: 2}]'
  - patch: '{$patch: delete, apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: exporter-network-policy}}'
  - target: {name: queues.scheduling.volcano.sh}
    patch: '{metadata: {labels: {team: ml}}}'
