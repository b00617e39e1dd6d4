apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- serviceaccount.yaml
- role.yaml
- rolebinding.yaml
- configmap.yaml
- daemonset.yaml
