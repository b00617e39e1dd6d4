# An attribute that a device lacks would be an error, and fail the whole claim. MindCluster's own
# DRA driver has the same name and none of these attributes, so each is read as optional.
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: full.npu.huawei.com
spec:
  selectors:
  - cel:
      expression: >-
        device.driver == "npu.huawei.com" &&
        device.attributes["npu.huawei.com"].?vnpuMode.orValue("") == "full"
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: hard.npu.huawei.com
spec:
  selectors:
  - cel:
      expression: >-
        device.driver == "npu.huawei.com" &&
        device.attributes["npu.huawei.com"].?vnpuMode.orValue("") == "hard"
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: elastic.npu.huawei.com
spec:
  selectors:
  - cel:
      expression: >-
        device.driver == "npu.huawei.com" &&
        device.attributes["npu.huawei.com"].?vnpuMode.orValue("") == "soft" &&
        device.attributes["npu.huawei.com"].?schedulingPolicy.orValue("") == "elastic"
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: fixed.npu.huawei.com
spec:
  selectors:
  - cel:
      expression: >-
        device.driver == "npu.huawei.com" &&
        device.attributes["npu.huawei.com"].?vnpuMode.orValue("") == "soft" &&
        device.attributes["npu.huawei.com"].?schedulingPolicy.orValue("") == "fixed-share"
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata:
  name: best-effort.npu.huawei.com
spec:
  selectors:
  - cel:
      expression: >-
        device.driver == "npu.huawei.com" &&
        device.attributes["npu.huawei.com"].?vnpuMode.orValue("") == "soft" &&
        device.attributes["npu.huawei.com"].?schedulingPolicy.orValue("") == "best-effort"
