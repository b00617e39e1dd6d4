apiVersion: v1
kind: ServiceAccount
metadata:
  name: vcannrt-installer
  namespace: npu-system
automountServiceAccountToken: false
