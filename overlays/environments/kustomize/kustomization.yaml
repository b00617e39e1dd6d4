# The production policy as a kustomize generator.
# Once:  npu-render install-plugin
# Then:  kustomize build --enable-alpha-plugins .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
- ../production
