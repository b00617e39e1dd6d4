apiVersion: v1
kind: ServiceAccount
metadata:
  name: ascend-operator-manager
  namespace: mindx-dl
