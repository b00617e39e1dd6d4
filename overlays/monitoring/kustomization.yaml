# Once:  npu-render install-plugin
# Then:  kustomize build --enable-alpha-plugins .
#   or:  kubectl kustomize --enable-alpha-plugins .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
- policy.yaml
