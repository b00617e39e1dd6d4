# Pools that override, extend and switch off what the cluster-wide sections say.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec:
  release: v26.1.0
  kubernetesVersion: "1.34"
  images: {os: openeuler24.03, pullSecrets: [regcred]}
  host: {kubeletRoot: /data/kubelet, devicePluginDir: /data/kubelet/device-plugins}
  agent:
    imageSpec: {repository: registry.example.com/npu-agent, tag: v1}
    prometheusRule: {enabled: true, interval: 1m}
  driver:
    version: 25.5.0
    packages:
    - {chip: 910B, arch: arm64, url: "https://files.example.com/arm.zip"}
    - {chip: 910B, arch: amd64, url: "https://files.example.com/x86.zip"}
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  nodeD:
    imageSpec: {tag: v7.3.0}
    env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: noded, key: token}}}]
  exporter:
    flags: {ip: $(POD_IP)}
    env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    appendPath: [/opt/bin]
    serviceMonitor: {enabled: true}
    prometheusRule: {enabled: true, labels: {release: prometheus}, interval: 1m}
    dashboard: {enabled: true, labels: {team: ml}}
  pools:
  - {name: default, enabled: false}
  - name: train
    chip: 910B
    allowEmpty: true
    network: {required: true}
    mindiotft: {managed: true}
    ociRuntime: {restart: always}
    devicePlugin:
      selectorLabels: {app: train-plugin}
      resources: {limits: {memory: 2Gi}}
  - name: edge
    chip: 310P
    requirements: [{key: example.com/site, operator: In, values: [north, south]}]
    host: {runtimeEndpoint: "unix:///run/k3s/containerd/containerd.sock"}
    driver: {version: 26.0.0}
    mindioacp: {managed: false}
    exporter: {imageSpec: {repository: edge.example.com/exporter, tag: v26.1.0}}
    devicePlugin: {commandSpec: {args: ["device-plugin -volcanoType=true -logLevel=1"]}}
