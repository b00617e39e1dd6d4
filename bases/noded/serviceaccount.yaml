apiVersion: v1
kind: ServiceAccount
metadata:
  name: noded
  namespace: mindx-dl
