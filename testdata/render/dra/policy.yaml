# DRA replaces the device plugin, under a name of its own. The webhook's certificate is in a Secret of the user's.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata:
  name: cluster
spec:
  agent: {imageSpec: {repository: registry.example.com/npu-agent, tag: v1}}
  driver: {version: 25.5.0}
  rscontroller: {managed: false}
  kubernetesVersion: '1.34'
  devicePlugin: {managed: false}
  dra:
    managed: true
    driverName: npu.example.com
    kubeletPlugin: {}
    deviceClasses:
      templates:
      - name: first.npu.huawei.com
        selectorCEL: device.attributes["npu.huawei.com"].physicalID == 0
    softVNPU: {shareCount: 8, vcannrtInstaller: {}}
    webhook:
      secretName: my-certificate
      caBundle: |
        -----BEGIN CERTIFICATE-----
        YSBjZXJ0aWZpY2F0ZQ==
        -----END CERTIFICATE-----
