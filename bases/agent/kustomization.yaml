apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- serviceaccount.yaml
- clusterrole.yaml
- clusterrolebinding.yaml
- role-endpoint.yaml
- rolebinding-endpoint.yaml
- role-faults.yaml
- rolebinding-faults.yaml
- role-events.yaml
- rolebinding-events.yaml
- configmap.yaml
- daemonset.yaml
