apiVersion: v1
kind: ConfigMap
metadata:
  name: rdma-devices
  namespace: kube-system
data:
  # The 1825 cards on the UB bus, under the name that the vendor's jobs ask for.
  config.json: |
    {
      "periodicUpdateInterval": 300,
      "faultDetectPeriod": 5,
      "configList": [{
        "resourcePrefix": "huawei.com", "resourceName": "ub_rdma", "rdmaHcaMax": 8,
        "selectors": {"buses": ["ub"], "vendors": ["0xcc08"], "deviceIDs": ["0x8200"]}
      }]
    }
