apiVersion: v1
kind: ServiceAccount
metadata:
  name: resilience-controller
  namespace: mindx-dl
