# Written by npu-render. Change the policy and render again, and do not edit these files.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespaces/namespace_npu-system.yaml
