# With npu-render on PATH:  kustomize build --enable-alpha-plugins --enable-exec .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- queue.yaml
transformers:
- policy.yaml
- guard.yaml
