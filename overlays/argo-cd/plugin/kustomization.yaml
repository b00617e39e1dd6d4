# Add this directory to "components" in the kustomization that installs Argo CD.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
- name: npu-render-plugin
  files:
  - plugin.yaml
- name: argocd-cm
  behavior: merge
  files:
  - resource.customizations.health.apps_DaemonSet=daemonset-health.lua
patches:
- path: repo-server.yaml
