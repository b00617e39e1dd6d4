apiVersion: v1
kind: ServiceAccount
metadata:
  name: rdma-shared-dp-sa
  namespace: kube-system
