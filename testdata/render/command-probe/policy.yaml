# The probe follows the command line: its port, its scheme, and whether there is one.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  release: v7.3.0
  ignoreWarnings: [MixedReleases]
  clusterd:
    imageSpec: {tag: v26.1.0}
    flags: {healthz-address: 12000, tls-cert-file: /tls/crt, tls-private-key-file: /tls/key}
  vcscheduler:
    flags: {enable-healthz: false, enable-metrics: false}
