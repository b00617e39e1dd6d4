apiVersion: v1
kind: ConfigMap
metadata:
  name: infer-operator-config
  namespace: mindx-dl
  labels:
    # The program sees only the ConfigMaps that have this label.
    infer.huawei.com/ascend-infer-operator: infer-cm
data:
  fault_handling: "true"
