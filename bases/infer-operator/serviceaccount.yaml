apiVersion: v1
kind: ServiceAccount
metadata:
  name: infer-operator-manager
  namespace: mindx-dl
